CREATE VIEW track(
  -- What slices and counters lie on.
  id,    -- Unique.
  name,  -- The name of an async or counter track.
  type   -- thread, async or counter.
) AS SELECT id, name, type FROM _track;

CREATE VIEW thread_track(
  -- The track of each thread's own slices.
  id,    -- Joins slice.track_id.
  name,  -- Always NULL; Perfetto has it.
  utid   -- Joins thread.
) AS SELECT id, name, utid FROM _track WHERE type = 'thread';

CREATE VIEW process_track(
  -- The tracks of async slices, one for each name in a process.
  id,    -- Joins slice.track_id.
  name,  -- The track's name.
  upid   -- Joins process.
) AS SELECT id, name, upid FROM _track WHERE type = 'async';

CREATE VIEW counter_track(
  -- The tracks of atrace counters.
  id,    -- Joins counter.track_id.
  name,  -- The counter's name.
  upid   -- Joins process.
) AS SELECT id, name, upid FROM _track WHERE type = 'counter';

CREATE VIEW process_counter_track(
  -- The same as counter_track.
  id,    -- Joins counter.track_id.
  name,  -- The counter's name.
  upid   -- Joins process.
) AS SELECT * FROM counter_track;

CREATE VIEW counter(
  -- The values of atrace counters, in time order.
  ts,        -- When it was set.
  track_id,  -- Joins counter_track.
  value      -- The value.
) AS SELECT ts, track_id, value FROM _counter;

CREATE VIEW slice(
  -- atrace slices, async ones and instants too, in time order.
  id,        -- Unique.
  ts,        -- When it began.
  dur,       -- How long it lasted; -1 if it was open at the end, or events were lost.
  name,      -- Its name.
  track_id,  -- Joins track.
  depth,     -- How many slices it lies within.
  parent_id  -- The innermost of those; joins slice.
) AS SELECT id, ts, dur, name, track_id, depth, parent_id FROM _slice;

CREATE VIEW thread_slice(
  -- The slices of threads, with who they belong to.
  id,             -- Joins slice.
  ts,             -- When it began.
  dur,            -- How long it lasted; -1 if it was open at the end, or events were lost.
  name,           -- Its name.
  track_id,       -- Joins thread_track.
  depth,          -- How many slices it lies within.
  parent_id,      -- The innermost of those; joins slice.
  utid,           -- Joins thread.
  tid,            -- The kernel's id of the thread.
  thread_name,    -- The thread's name.
  upid,           -- Joins process.
  pid,            -- The kernel's id of the process.
  process_name,   -- The process's name.
  is_main_thread  -- 1 if tid is pid.
) AS
SELECT s.id, ts, dur, s.name, track_id, depth, parent_id, utid, tid, thread_name, _who.upid, pid,
  process_name, is_main_thread
FROM _slice s JOIN _track t ON t.id = track_id JOIN _who USING (utid);

CREATE VIEW slice_time(
  -- Where the time of each thread's slice went, its children's included.
  id,              -- Joins slice.
  ts,              -- When it began.
  dur,             -- Its length, up to the end of the trace if it is open. NULL if events were lost.
  name,            -- Its name.
  depth,           -- How many slices it lies within.
  utid,            -- Joins thread.
  running_dur,     -- Time running. These are NULL in a trace with no switches.
  runnable_dur,    -- Time waiting for a CPU.
  sleep_dur,       -- Time in an interruptible sleep.
  iowait_dur,      -- Time in its own iowait.
  blocked_dur,     -- Other uninterruptible time.
  unknown_dur,     -- The rest of dur, in which the thread's state is unknown.
  indirect_io_dur  -- The part of sleep_dur and blocked_dur behind another thread's iowait.
) AS
SELECT id, ts, length, name, depth, utid, running, runnable, sleep, iowait, blocked,
  length - running - runnable - sleep - iowait - blocked, indirect
FROM (
  SELECT s.*, utid, CASE WHEN dur < 0 THEN open_dur ELSE dur END AS length
  FROM _slice s JOIN _track t ON t.id = track_id WHERE utid NOT NULL
);
