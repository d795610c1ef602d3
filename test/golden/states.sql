SELECT ts, dur, cpu, tid, state FROM thread_state JOIN thread USING (utid) WHERE tid > 1
ORDER BY tid, ts, thread_state.id;
SELECT tid, name FROM thread WHERE tid > 1 ORDER BY tid;
