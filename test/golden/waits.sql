SELECT (ts - 10000000000) / 1000 AS us, dur, unfinished, tid, evidence, kind, blocked_function, dev, ino, path,
  file_evidence, disk, syscall
FROM iowait ORDER BY ts;
SELECT (ts - 10000000000) / 1000 AS us, dur, io_wait, blocked_function FROM thread_state WHERE state = 'D';
