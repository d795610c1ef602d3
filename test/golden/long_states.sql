SELECT tid, dur, state, io_wait FROM thread_state JOIN thread USING (utid) WHERE tid IN (10, 30);
SELECT tid, dur, end_state FROM sched JOIN thread USING (utid) WHERE cpu = 1;
SELECT count(*), count(DISTINCT tid), sum(total_dur) FROM thread_time WHERE state = 'running' AND tid >= 1000;
