SELECT tid, priority, state, count, total_dur, avg_dur, max_dur, max_ts FROM thread_time WHERE tid > 1
ORDER BY 1, 2, 3;
SELECT pid, priority, state, count, total_dur, max_dur, max_ts FROM process_time WHERE pid;
SELECT * FROM cpu_time_by_priority ORDER BY 1, 2, 3;
SELECT * FROM cpu_time;
