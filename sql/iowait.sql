CREATE VIEW _iowait AS SELECT * FROM _wait WHERE io_wait = 1;

CREATE VIEW iowait(
  -- Each wait on I/O, once, however many events report it.
  id,                -- Unique; the same as in blocked.
  ts,                -- When it began. From sched_stat_iowait, that may be before the trace.
  dur,               -- The kernel's delay if it gave one, or else the sleep's length. NULL if unknown.
  unfinished,        -- 1 if it was still going on at the end; dur runs until then.
  utid,              -- Joins thread.
  tid,               -- The kernel's id of the thread.
  thread_name,       -- The thread's name.
  upid,              -- Joins process.
  pid,               -- The kernel's id of the process.
  process_name,      -- The process's name.
  is_main_thread,    -- 1 if tid is pid.
  kind,              -- read, fault, direct, sync, writeback, journal, metadata or swap.
  evidence,          -- The strongest of sched_stat_iowait, sched_blocked_reason and stack.
  blocked_function,  -- The function that slept, outside the scheduler.
  dev,               -- The file's device, as MAJOR:MINOR.
  ino,               -- The file's inode.
  path,              -- The file's path.
  file_evidence,     -- The event that tied the file to the wait.
  disk,              -- The whole disk whose request it waited for, as MAJOR:MINOR.
  syscall,           -- The syscall that was open.
  slice_id,          -- The innermost atrace slice that was open; joins slice.
  slice_name,        -- That slice's name.
  stack,             -- The frames at the switch-out, outermost first, joined by ';'.
  waker_utid,        -- The thread that ended it; NULL if an interrupt did.
  waker_context,     -- task, hardirq or softirq.
  thread_state_id    -- The sleep; joins thread_state.
) AS
SELECT w.id, ts, dur, unfinished, utid, tid, thread_name, upid, pid, process_name, is_main_thread,
  (SELECT text FROM _name WHERE id = w.kind),
  CASE evidence WHEN 3 THEN 'sched_stat_iowait' WHEN 2 THEN 'sched_blocked_reason' ELSE 'stack' END,
  (SELECT text FROM _name WHERE id = w.function),
  dev, ino, path,
  (SELECT text FROM _name WHERE id = w.file_evidence),
  (SELECT name FROM _disk WHERE id = w.disk_id),
  (SELECT text FROM _name WHERE id = w.syscall),
  slice_id,
  (SELECT name FROM _slice WHERE id = w.slice_id),
  (SELECT text FROM _stack WHERE id = w.stack_id),
  waker_utid,
  CASE waker_context WHEN 1 THEN 'task' WHEN 2 THEN 'hardirq' WHEN 3 THEN 'softirq' END,
  state_id
FROM _iowait w CROSS JOIN _who USING (utid) LEFT JOIN _file f ON f.id = file_id;

CREATE VIEW iowait_by_thread(
  -- iowait by thread, the most first.
  utid,          -- Joins thread.
  tid,           -- The kernel's id of the thread.
  thread_name,   -- The thread's name.
  pid,           -- The kernel's id of the process.
  process_name,  -- The process's name.
  count,         -- How many waits.
  total_dur,     -- Their total; waits of unknown length add nothing.
  avg_dur,       -- Their mean.
  max_dur        -- The longest.
) AS
SELECT utid, tid, thread_name, pid, process_name, n, total, total / measured, longest
FROM (
  SELECT utid, count(*) AS n, count(dur) AS measured, sum(dur) AS total, max(dur) AS longest
  FROM _iowait GROUP BY 1
) CROSS JOIN _who USING (utid)
ORDER BY total DESC, utid;

CREATE VIEW iowait_by_process(
  -- iowait by process, the most first. Threads of no known process share a NULL row.
  upid,          -- Joins process.
  pid,           -- The kernel's id of the process.
  process_name,  -- The process's name.
  count,         -- How many waits.
  total_dur,     -- Their total; waits of unknown length add nothing.
  avg_dur,       -- Their mean.
  max_dur        -- The longest.
) AS
SELECT upid, pid, name, n, total, total / measured, longest
FROM (
  SELECT upid, count(*) AS n, count(dur) AS measured, sum(dur) AS total, max(dur) AS longest
  FROM _iowait CROSS JOIN _thread USING (utid) GROUP BY 1
) LEFT JOIN _process USING (upid)
ORDER BY total DESC, pid, upid;

CREATE VIEW iowait_by_function(
  -- iowait by the function that slept, the most first. What is unknown has a NULL row.
  blocked_function,  -- The function.
  count,             -- How many waits.
  total_dur,         -- Their total; waits of unknown length add nothing.
  avg_dur,           -- Their mean.
  max_dur            -- The longest.
) AS
SELECT text, n, total, total / measured, longest
FROM (
  SELECT function, count(*) AS n, count(dur) AS measured, sum(dur) AS total, max(dur) AS longest
  FROM _iowait GROUP BY 1
) LEFT JOIN _name ON id = function
ORDER BY total DESC, text;

CREATE VIEW iowait_by_kind(
  -- iowait by what it was for, the most first. What is unknown has a NULL row.
  kind,       -- As in iowait.
  count,      -- How many waits.
  total_dur,  -- Their total; waits of unknown length add nothing.
  avg_dur,    -- Their mean.
  max_dur     -- The longest.
) AS
SELECT text, n, total, total / measured, longest
FROM (
  SELECT kind, count(*) AS n, count(dur) AS measured, sum(dur) AS total, max(dur) AS longest
  FROM _iowait GROUP BY 1
) LEFT JOIN _name ON id = kind
ORDER BY total DESC, text;

CREATE VIEW iowait_by_file(
  -- iowait by file, the most first. What is unknown has a NULL row.
  dev,        -- The device, as MAJOR:MINOR.
  ino,        -- The inode.
  path,       -- The path.
  count,      -- How many waits.
  total_dur,  -- Their total; waits of unknown length add nothing.
  avg_dur,    -- Their mean.
  max_dur     -- The longest.
) AS
SELECT dev, ino, path, n, total, total / measured, longest
FROM (
  SELECT file_id, count(*) AS n, count(dur) AS measured, sum(dur) AS total, max(dur) AS longest
  FROM _iowait GROUP BY 1
) LEFT JOIN _file ON id = file_id
ORDER BY total DESC, dev, ino;

CREATE VIEW iowait_by_disk(
  -- iowait by disk, the most first. What is unknown has a NULL row.
  disk,       -- The whole disk, as MAJOR:MINOR.
  count,      -- How many waits.
  total_dur,  -- Their total; waits of unknown length add nothing.
  avg_dur,    -- Their mean.
  max_dur     -- The longest.
) AS
SELECT name, n, total, total / measured, longest
FROM (
  SELECT disk_id, count(*) AS n, count(dur) AS measured, sum(dur) AS total, max(dur) AS longest
  FROM _iowait GROUP BY 1
) LEFT JOIN _disk ON id = disk_id
ORDER BY total DESC, name;

CREATE VIEW iowait_by_stack(
  -- iowait by stack, the most first. What is unknown has a NULL row.
  stack,      -- Frames, outermost first, joined by ';'.
  count,      -- How many waits.
  total_dur,  -- Their total; waits of unknown length add nothing.
  avg_dur,    -- Their mean.
  max_dur     -- The longest.
) AS
SELECT text, n, total, total / measured, longest
FROM (
  SELECT stack_id, count(*) AS n, count(dur) AS measured, sum(dur) AS total, max(dur) AS longest
  FROM _iowait GROUP BY 1
) LEFT JOIN _stack ON id = stack_id
ORDER BY total DESC, text;

CREATE VIEW iowait_by_syscall(
  -- iowait by the open syscall, the most first. What is unknown has a NULL row.
  syscall,    -- Its name.
  count,      -- How many waits.
  total_dur,  -- Their total; waits of unknown length add nothing.
  avg_dur,    -- Their mean.
  max_dur     -- The longest.
) AS
SELECT text, n, total, total / measured, longest
FROM (
  SELECT syscall, count(*) AS n, count(dur) AS measured, sum(dur) AS total, max(dur) AS longest
  FROM _iowait GROUP BY 1
) LEFT JOIN _name ON id = syscall
ORDER BY total DESC, text;

CREATE VIEW iowait_by_slice(
  -- iowait by the innermost open slice, the most first. What is unknown has a NULL row.
  slice_name,  -- Its name.
  count,       -- How many waits.
  total_dur,   -- Their total; waits of unknown length add nothing.
  avg_dur,     -- Their mean.
  max_dur      -- The longest.
) AS
SELECT name, n, total, total / measured, longest
FROM (
  SELECT name, count(*) AS n, count(dur) AS measured, sum(dur) AS total, max(dur) AS longest
  FROM (SELECT dur, (SELECT name FROM _slice WHERE id = slice_id) AS name FROM _iowait)
  GROUP BY 1
)
ORDER BY total DESC, name;

CREATE VIEW iowait_timeline(
  -- iowait over time, in up to 200 equal intervals. Waits are clipped to the trace.
  ts,          -- The interval's start.
  dur,         -- Its length.
  iowait_dur,  -- Thread time lost to I/O in it. Over dur, that is the mean number waiting.
  threads      -- How many threads waited in it.
) AS
WITH RECURSIVE
  step(dur) AS (
    SELECT 1000 UNION ALL
    SELECT CASE WHEN dur LIKE '2%' THEN dur * 5 / 2 ELSE dur * 2 END FROM step, _bounds
    WHERE dur < (end_ts - start_ts + 199) / 200
  ),
  grid(start, end, width) AS MATERIALIZED (
    SELECT start_ts, end_ts, (SELECT max(dur) FROM step) FROM _bounds
  ),
  part(utid, start, end, edge) AS (
    SELECT utid, max(ts, start), min(ts + dur, end), ts - (ts - start) % width + width
    FROM grid, _iowait WHERE ts >= start AND dur > 0
    UNION ALL
    SELECT utid, start, min(ts + dur, end), start + width
    FROM grid, _iowait WHERE ts < start AND ts + dur > start
    UNION ALL
    SELECT utid, edge, part.end, edge + width FROM part, grid WHERE part.end > edge
  ),
  lost(edge, dur, threads) AS MATERIALIZED (
    SELECT edge, sum(min(end, edge) - start), count(DISTINCT utid) FROM part GROUP BY edge
  ),
  interval(ts) AS (
    SELECT start FROM grid UNION ALL SELECT ts + width FROM interval, grid WHERE ts + width < end
  )
SELECT ts, min(width, end - ts), coalesce(dur, 0), coalesce(threads, 0)
FROM grid, interval LEFT JOIN lost ON edge = ts + width
ORDER BY ts;

CREATE VIEW iowait_coverage(
  -- How much of the iowait is explained, and what to record to explain the rest.
  aspect,     -- function, file, path or disk.
  known_dur,  -- The iowait for which that is known.
  total_dur,  -- The iowait that can have one: journal, metadata and swap I/O has no file.
  share,      -- known_dur over total_dur, from 0 to 1.
  advice      -- What to record; NULL when nothing is missing.
) AS
WITH
  sums AS MATERIALIZED (
    SELECT sum(dur) AS everything, sum(dur) FILTER (WHERE function) AS with_function,
      sum(dur) FILTER (WHERE file_id) AS with_file, sum(dur) FILTER (WHERE disk_id) AS with_disk,
      sum(dur) FILTER (WHERE file_id IN (SELECT id FROM _file WHERE path NOT NULL)) AS with_path,
      sum(dur) FILTER (
        WHERE kind IS NULL
          OR kind NOT IN (SELECT id FROM _name WHERE text IN ('journal', 'metadata', 'swap'))
      ) AS of_files
    FROM _iowait
  ),
  aspects(aspect, known, total, advice) AS (
    SELECT 'function', with_function, everything,
      'a kernel stack on sched_switch, with kernel symbols; or sched_blocked_reason' FROM sums
    UNION ALL
    SELECT 'file', with_file, of_files,
      'mm_filemap_add_to_page_cache, iomap_iter and the file system''s fsync events' FROM sums
    UNION ALL
    SELECT 'path', with_path, of_files, 'a list of inodes, for --inodes' FROM sums
    UNION ALL
    SELECT 'disk', with_disk, everything, 'block_bio_queue, block_rq_issue and block_rq_complete'
    FROM sums
  )
SELECT aspect, coalesce(known, 0), coalesce(total, 0), coalesce(known, 0) * 1.0 / total,
  CASE WHEN coalesce(known, 0) < total THEN advice END
FROM aspects;
