-- The commonest states are spelled out in these views, which is quicker than looking them up.

CREATE VIEW sched_slice(
  -- Each run of a thread on a CPU, the idle thread's too, in time order.
  id,         -- The same as the run's id in thread_state.
  ts,         -- When it was switched in.
  dur,        -- How long it ran; -1 if it was still running at the end, or events were lost.
  cpu,        -- The CPU.
  utid,       -- Joins thread.
  end_state,  -- The state that it was switched out in.
  priority,   -- The kernel's priority at the switch-in; 120 is the default.
  ucpu        -- The same as cpu.
) AS
SELECT id, ts, coalesce(dur, (SELECT dur FROM _late WHERE _late.id = r.id), -1), cpu, utid,
  CASE tag & 31 WHEN 3 THEN 'S' WHEN 1 THEN 'R' WHEN 2 THEN 'R+'
    WHEN 0 THEN (SELECT text FROM _late JOIN _state ON _state.id = end_state WHERE _late.id = r.id)
    ELSE (SELECT text FROM _state WHERE _state.id = r.tag & 31)
  END,
  CASE WHEN NOT other THEN (link + 121 & 255) - 1 END,
  cpu
FROM _row r WHERE tag < 64;

CREATE VIEW sched(
  -- sched_slice with one more column.
  id,         -- The same as the run's id in thread_state.
  ts,         -- When it was switched in.
  dur,        -- How long it ran; -1 if it was still running at the end, or events were lost.
  cpu,        -- The CPU.
  utid,       -- Joins thread.
  end_state,  -- The state that it was switched out in.
  priority,   -- The kernel's priority at the switch-in; 120 is the default.
  ucpu,       -- The same as cpu.
  ts_end      -- ts + dur.
) AS SELECT *, ts + dur FROM sched_slice;

CREATE VIEW thread_state(
  -- What each thread but the idle one was doing, in time order. A thread's rows never overlap.
  id,                -- Unique, with holes.
  ts,                -- When the state began.
  dur,               -- How long it lasted; -1 if it was open at the end, or events were lost.
  cpu,               -- The CPU, for Running.
  utid,              -- Joins thread.
  state,             -- Running, R, R+, S, D, DK, I, T, t, X, Z, P or x.
  io_wait,           -- For an uninterruptible sleep, whether it was for I/O.
  blocked_function,  -- For an uninterruptible sleep, the function that slept.
  waker_utid,        -- For R after a wakeup, the thread that was running where it was woken.
  waker_id,          -- That thread's Running row; joins thread_state.
  irq_context,       -- 1 if an interrupt did the waking, and waker_utid is only a bystander.
  ucpu               -- The same as cpu.
) AS
SELECT id, ts, coalesce(dur, (SELECT dur FROM _late WHERE _late.id = r.id), -1),
  CASE WHEN tag < 64 THEN cpu END,
  utid,
  CASE WHEN tag < 64 THEN 'Running' WHEN tag BETWEEN 96 AND 159 THEN 'R'
    ELSE CASE tag & 31 WHEN 3 THEN 'S' WHEN 1 THEN 'R' WHEN 2 THEN 'R+'
      ELSE (SELECT text FROM _state WHERE _state.id = r.tag & 31)
    END
  END,
  CASE WHEN tag BETWEEN 164 AND 166 OR tag BETWEEN 68 AND 70 THEN
    (SELECT io_wait FROM _blocked_state b WHERE b.id = r.id)
  END,
  CASE WHEN tag BETWEEN 164 AND 166 OR tag BETWEEN 68 AND 70 THEN
    (SELECT text FROM _blocked_state b JOIN _name ON _name.id = function WHERE b.id = r.id)
  END,
  CASE WHEN tag BETWEEN 96 AND 159 THEN
    (SELECT utid FROM _row waker WHERE waker.id = r.id - r.other AND utid != no_utid)
  END,
  CASE WHEN tag BETWEEN 96 AND 159 AND tag & 4 THEN id - other END,
  CASE WHEN tag BETWEEN 96 AND 159 AND tag & 3 THEN tag & 3 > 1 END,
  CASE WHEN tag < 64 THEN cpu END
FROM _row r WHERE tag BETWEEN 32 AND 191;
