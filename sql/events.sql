-- A tag in _row is a role times 32, plus a detail; see src/storage/timeline.h. Each view over _row
-- reads one table and no other, so that SQLite can use its key on either side of any join.

CREATE VIEW ftrace_event(
  -- Every event of the trace, in time order.
  id,          -- Rises with time, with holes.
  ts,          -- When it happened.
  name,        -- The kernel's name for it. Markers are named print.
  cpu,         -- Where it happened.
  utid,        -- The thread that was running; joins thread.
  arg_set_id,  -- Its fields; joins args.
  context      -- task, hardirq or softirq, where the trace tells. NULL for switches.
) AS
SELECT id, ts,
  CASE
    WHEN tag >= 192 THEN (SELECT text FROM _name WHERE _name.id = r.dur)
    WHEN tag >= 160 THEN 'sched_switch'
    WHEN tag & 8 THEN 'sched_wakeup'
    ELSE 'sched_waking'
  END,
  cpu,
  CASE
    WHEN tag < 160 THEN (SELECT utid FROM _row waker WHERE waker.id = r.id - r.other)
    WHEN utid != no_utid THEN utid
  END,
  CASE WHEN link THEN link END,
  CASE WHEN tag >> 5 != 5 THEN
    CASE tag & 3 WHEN 1 THEN 'task' WHEN 2 THEN 'hardirq' WHEN 3 THEN 'softirq' END
  END
FROM _row r WHERE tag >= 128;

CREATE VIEW instants(
  -- The events sched_switch, sched_waking, sched_wakeup, sched_blocked_reason and sched_stat_iowait.
  id,          -- The same as in ftrace_event.
  ts,          -- When it happened.
  name,        -- The event.
  ref,         -- The thread that was switched out, was woken, or waited; joins thread.utid.
  ref_type,    -- Always utid.
  arg_set_id,  -- Its fields; joins args.
  value        -- Always 0.0; Perfetto has it.
) AS
SELECT id, ts,
  CASE
    WHEN tag >= 192 THEN (SELECT text FROM _name WHERE _name.id = r.dur)
    WHEN tag >= 160 THEN 'sched_switch'
    WHEN tag & 8 THEN 'sched_wakeup'
    ELSE 'sched_waking'
  END,
  CASE WHEN tag < 192 THEN utid WHEN other THEN other - 1 END,
  'utid', link, 0.0
FROM _row r WHERE tag BETWEEN 128 AND 223;

CREATE VIEW args(
  -- The fields of events. Events with equal fields usually share a set.
  arg_set_id,    -- The set.
  flat_key,      -- The key without an array index.
  key,           -- The kernel's name for the field.
  int_value,     -- Its value, if that is a number. Devices are laid out as in st_dev.
  string_value,  -- Its value, if that is text. A stack's frames are joined by ';'.
  real_value,    -- Always NULL: the kernel has no such fields.
  value_type,    -- int or string.
  display_value  -- Its value as text.
) AS
SELECT arg_set_id,
  (SELECT substr(text, 1, instr(text || '[', '[') - 1) FROM _name WHERE id = key),
  (SELECT text FROM _name WHERE id = key),
  CASE WHEN typeof(value) = 'integer' THEN value END,
  CASE typeof(value)
    WHEN 'text' THEN value
    WHEN 'real' THEN (SELECT text FROM _stack WHERE id = value)
  END,
  NULL,
  CASE WHEN typeof(value) = 'integer' THEN 'int' ELSE 'string' END,
  CASE WHEN typeof(value) = 'real' THEN (SELECT text FROM _stack WHERE id = value)
    ELSE CAST(value AS TEXT)
  END
FROM _arg;
