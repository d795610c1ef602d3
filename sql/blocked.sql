-- States 4 and 5 are D and DK.
CREATE VIEW _blocked AS SELECT * FROM _wait WHERE state IN (4, 5);

CREATE VIEW blocked(
  -- Each uninterruptible sleep (D or DK), for I/O or not. Idle sleeps (I) are not among them.
  id,                -- Unique; the same as in iowait.
  ts,                -- The switch-out.
  dur,               -- Until the wakeup, or the end of the trace. NULL if events were lost.
  unfinished,        -- 1 if it was still going on at the end.
  utid,              -- Joins thread.
  tid,               -- The kernel's id of the thread.
  thread_name,       -- The thread's name.
  state,             -- D or DK.
  io_wait,           -- Whether it was for I/O.
  indirect_io_dur,   -- The part of it spent behind another thread's iowait.
  blocked_function,  -- The function that slept, outside the scheduler.
  stack,             -- The frames at the switch-out, outermost first, joined by ';'.
  syscall,           -- The syscall that was open.
  slice_id,          -- The innermost atrace slice that was open; joins slice.
  slice_name,        -- That slice's name.
  waker_utid,        -- The thread that ended it; NULL if an interrupt did.
  waker_context,     -- task, hardirq or softirq.
  thread_state_id    -- Joins thread_state.
) AS
SELECT id, state_ts, state_dur, unfinished, utid, tid, name,
  CASE state WHEN 4 THEN 'D' ELSE 'DK' END, io_wait, indirect_dur,
  (SELECT text FROM _name WHERE id = w.function),
  (SELECT text FROM _stack WHERE id = w.stack_id),
  (SELECT text FROM _name WHERE id = w.syscall),
  slice_id,
  (SELECT name FROM _slice WHERE id = w.slice_id),
  waker_utid,
  CASE waker_context WHEN 1 THEN 'task' WHEN 2 THEN 'hardirq' WHEN 3 THEN 'softirq' END,
  state_id
FROM _blocked w CROSS JOIN _thread USING (utid);

CREATE VIEW blocked_by_function(
  -- Uninterruptible time by the function that slept, the most first.
  blocked_function,  -- The function; NULL for the sleeps where it is unknown.
  io_wait,           -- Whether these were for I/O.
  is_kernel_thread,  -- 1 for kernel threads, many of which wait for work this way.
  count,             -- How many sleeps.
  total_dur,         -- Their total.
  avg_dur,           -- Their mean.
  max_dur            -- The longest.
) AS
SELECT (SELECT text FROM _name WHERE id = function), io_wait, is_kernel_thread, count(*),
  sum(state_dur), sum(state_dur) / count(state_dur), max(state_dur)
FROM _blocked CROSS JOIN _thread USING (utid)
GROUP BY function, io_wait, is_kernel_thread
ORDER BY 5 DESC, 1, 2, 3;

CREATE VIEW blocked_by_thread(
  -- Each thread's uninterruptible time by what is known of it, the most first.
  utid,              -- Joins thread.
  tid,               -- The kernel's id of the thread.
  thread_name,       -- The thread's name.
  is_kernel_thread,  -- 1 for kernel threads.
  count,             -- How many sleeps.
  total_dur,         -- io_dur + other_dur + unknown_dur.
  io_dur,            -- Time in its own iowait, from switch-out to wakeup.
  other_dur,         -- Time known not to be its own iowait.
  unknown_dur,       -- Time of which the trace does not tell.
  indirect_io_dur    -- The part of other_dur spent behind another thread's iowait.
) AS
SELECT utid, tid, name, is_kernel_thread, n, io + other + unknown, io, other, unknown, indirect
FROM (
  SELECT utid, count(*) AS n,
    coalesce(sum(state_dur) FILTER (WHERE io_wait = 1), 0) AS io,
    coalesce(sum(state_dur) FILTER (WHERE io_wait = 0), 0) AS other,
    coalesce(sum(state_dur) FILTER (WHERE io_wait IS NULL), 0) AS unknown,
    coalesce(sum(indirect_dur) FILTER (WHERE io_wait = 0), 0) AS indirect
  FROM _blocked GROUP BY utid
) CROSS JOIN _thread USING (utid)
ORDER BY 6 DESC, utid;

CREATE VIEW wait_chain(
  -- A sleep (D or S), and an iowait that held up the thread that ended it. One row for each pair.
  thread_state_id,  -- The sleep; joins thread_state.
  ts,               -- When the sleep began.
  dur,              -- How long it lasted.
  state,            -- S, D or DK.
  utid,             -- The sleeper; joins thread.
  tid,              -- The kernel's id of the sleeper.
  thread_name,      -- The sleeper's name.
  waker_utid,       -- The thread that ended the sleep.
  iowait_id,        -- The iowait at the root of the chain; joins iowait.
  root_utid,        -- The thread that was in that iowait.
  depth,            -- 1 if that is the waker, 2 if the waker waited for it, and so on.
  overlap_dur       -- How much of the sleep was behind that iowait.
) AS
SELECT state_id, ts, dur, (SELECT text FROM _state WHERE id = c.state), utid, tid, name, waker_utid,
  iowait_id, (SELECT utid FROM _wait WHERE id = iowait_id), depth, overlap
FROM _wait_chain c CROSS JOIN _thread USING (utid);
