SELECT (ts - 10000000000) / 1000 AS us, dur, nr, name, ret FROM syscall;
SELECT tid, nr, name, count, errors, total_dur, avg_dur, max_dur FROM syscall_by_thread;
SELECT (ts - 10000000000) / 1000 AS us, syscall FROM iowait;
SELECT flat_key, key, int_value FROM args
WHERE arg_set_id = (SELECT min(arg_set_id) FROM ftrace_event WHERE name = 'sys_enter') ORDER BY key;
