SELECT id, (ts - 10000000000) / 1000 AS us, dur, name, depth, parent_id, tid FROM thread_slice;
SELECT s.name, dur, t.name AS track, pid
FROM slice s JOIN process_track t ON t.id = track_id JOIN process USING (upid);
SELECT (ts - 10000000000) / 1000 AS us, name, value FROM counter JOIN counter_track ON id = track_id;
SELECT name, dur, running_dur, runnable_dur, sleep_dur, iowait_dur, blocked_dur, unknown_dur FROM slice_time;
SELECT (ts - 10000000000) / 1000 AS us, slice_id, slice_name FROM blocked;
SELECT type, count(*) FROM track GROUP BY type;
SELECT tid FROM thread_track JOIN thread USING (utid);
