SELECT cpu, ts, dur FROM data_loss;
SELECT ts, dur, tid, state FROM thread_state JOIN thread USING (utid) WHERE tid > 1;
SELECT ts, dur, nr FROM syscall;
SELECT tid, dur FROM blocked;
