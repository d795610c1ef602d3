SELECT dur, unfinished, tid, blocked_function FROM iowait ORDER BY ts;
SELECT tid, state, count, total_dur FROM thread_time WHERE tid > 1 ORDER BY tid, state;
SELECT name, value FROM stats WHERE value;
