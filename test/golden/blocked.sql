SELECT (ts - 10000000000) / 1000 AS us, dur, unfinished, b.tid, state, io_wait, indirect_io_dur, w.tid AS waker, waker_context
FROM blocked b LEFT JOIN thread w ON w.utid = waker_utid ORDER BY ts;
SELECT * FROM blocked_by_function;
SELECT tid, count, io_dur, other_dur, unknown_dur, indirect_io_dur FROM blocked_by_thread;
SELECT c.tid, state, c.dur, w.tid AS waker, i.tid AS root, depth, overlap_dur
FROM wait_chain c JOIN thread w ON w.utid = c.waker_utid JOIN iowait i ON i.id = iowait_id;
SELECT (ts - 10000000000) / 1000 AS us, dur, op, dev, ino, path, running_dur, runnable_dur, sleep_dur, iowait_dur,
  blocked_dur, indirect_io_dur
FROM file_op ORDER BY ts;
