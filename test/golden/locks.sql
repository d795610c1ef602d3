SELECT (ts - 10000000000) / 1000 AS us, dur, tid, lock, type FROM lock_wait JOIN thread USING (utid) ORDER BY ts;
SELECT tid, acquired, contended, total_wait, avg_wait, max_wait FROM lock_by_thread;
SELECT * FROM lock_by_name;
