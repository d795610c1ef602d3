CREATE VIEW thread_time(
  -- Each thread's time by state and priority. Open states last to the end of the trace.
  utid,         -- Joins thread.
  tid,          -- The kernel's id.
  thread_name,  -- The thread's name.
  upid,         -- Joins process.
  priority,     -- The priority that it was switched out with, for a run and the time after it.
  state,        -- running, preempted, wakeup (woken, not yet running), sleep, blocked or idle.
  count,        -- How many times.
  total_dur,    -- How long in all.
  avg_dur,      -- The mean.
  max_dur,      -- The longest.
  max_ts        -- When the longest began.
) AS
SELECT utid, tid, name, upid, priority,
  CASE state WHEN 0 THEN 'running' WHEN 1 THEN 'preempted' WHEN 2 THEN 'wakeup'
    WHEN 3 THEN 'sleep' WHEN 4 THEN 'blocked' ELSE 'idle'
  END,
  count, dur, dur / count, max_dur, max_ts
FROM _time_total JOIN _thread USING (utid);

CREATE VIEW process_time(
  -- thread_time added up by process. Threads of no known process share rows with a NULL key.
  upid,          -- Joins process.
  pid,           -- The kernel's id.
  process_name,  -- The process's name.
  priority,      -- As in thread_time.
  state,         -- As in thread_time.
  count,         -- How many times.
  total_dur,     -- How long in all.
  avg_dur,       -- The mean.
  max_dur,       -- The longest.
  max_ts         -- When the longest began.
) AS
SELECT upid, pid, name, priority, state, n, dur, dur / n, longest, max_ts
FROM (
  SELECT upid, priority, state, sum(count) AS n, sum(total_dur) AS dur, max(max_dur) AS longest,
    max_ts
  FROM thread_time GROUP BY upid, priority, state
) LEFT JOIN _process USING (upid);

CREATE VIEW cpu_time_by_priority(
  -- Each CPU's time by what ran on it.
  cpu,        -- The CPU.
  state,      -- running or idle.
  priority,   -- The priority that the thread was switched out with.
  count,      -- How many runs.
  total_dur,  -- How long in all.
  avg_dur,    -- The mean.
  max_dur,    -- The longest.
  max_ts,     -- When the longest began.
  machine_id  -- The machine; 0 is the host.
) AS
SELECT cpu, CASE state WHEN 0 THEN 'running' ELSE 'idle' END, priority, count, dur, dur / count,
  max_dur, max_ts, machine_id
FROM _time_total WHERE cpu NOT NULL;

CREATE VIEW cpu_time(
  -- Each CPU's time. What precedes its first switch, or falls in a loss, is in neither column.
  cpu,          -- The CPU.
  running_dur,  -- Time running threads.
  idle_dur,     -- Time idle.
  machine_id    -- The machine; 0 is the host.
) AS
SELECT cpu, sum(CASE state WHEN 'running' THEN total_dur ELSE 0 END),
  sum(CASE state WHEN 'idle' THEN total_dur ELSE 0 END), machine_id
FROM cpu_time_by_priority GROUP BY machine_id, cpu;
