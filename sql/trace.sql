CREATE VIEW trace_bounds(
  -- The time that the database covers: the first and last event, or the imported window.
  start_ts,  -- Its start.
  end_ts     -- Its end.
) AS SELECT start_ts, end_ts FROM _bounds;

CREATE VIEW metadata(
  -- Facts about the trace and the import, such as trace_type and system_release.
  name,       -- The fact. recorded_event has a row for each event that was recorded.
  int_value,  -- Its value, if that is a number.
  str_value,  -- Its value, if that is text.
  machine_id  -- The machine that it is about, if any.
) AS
SELECT name, CASE WHEN typeof(value) = 'integer' THEN value END,
  CASE WHEN typeof(value) = 'text' THEN value END, machine_id
FROM _metadata;

CREATE VIEW stats(
  -- Counts of what the import skipped or could not explain. Every counter has a row.
  name,        -- The counter.
  idx,         -- Always NULL; Perfetto has it.
  severity,    -- info, error or data_loss.
  value,       -- How often it happened.
  first_at,    -- Where it first happened: a line, a byte or a timestamp.
  description  -- What it means.
) AS SELECT name, NULL, severity, value, first_at, description FROM _stat;

CREATE VIEW data_loss(
  -- Times in which a CPU's events are missing. No run or wait is drawn across one.
  cpu,        -- The CPU.
  ts,         -- Its last event before the loss, or the start of the trace.
  dur,        -- Until its next event, or the end of the trace.
  count,      -- The events lost, where the trace says.
  machine_id  -- The machine; 0 is the host.
) AS SELECT cpu, ts, dur, count, machine_id FROM _data_loss;

CREATE VIEW thread(
  -- Threads. The idle tasks of all CPUs are one thread, with tid 0.
  id,                -- The same as utid.
  utid,              -- Unique, even when a tid is used again.
  tid,               -- The kernel's id.
  name,              -- Its last name.
  start_ts,          -- When it was created, if the trace shows that.
  end_ts,            -- When it was freed, if the trace shows that.
  upid,              -- Joins process.
  is_main_thread,    -- 1 if tid is the process's pid.
  is_idle,           -- 1 for the idle thread.
  is_kernel_thread,  -- 1 where its parent, stack or name shows a kernel thread; otherwise 0.
  machine_id         -- The machine; 0 is the host.
) AS
SELECT utid, utid, tid, name, start_ts, end_ts, upid, is_main_thread, tid = 0, is_kernel_thread,
  machine_id
FROM _thread;

CREATE VIEW process(
  -- Processes, where the trace tells which threads belong together.
  id,           -- The same as upid.
  upid,         -- Unique, even when a pid is used again.
  pid,          -- The kernel's id.
  name,         -- The first word of cmdline, or else the main thread's name.
  start_ts,     -- When it was created, if the trace shows that.
  end_ts,       -- When its main thread was freed, if the trace shows that.
  parent_upid,  -- Joins process.
  uid,          -- Its user.
  cmdline,      -- Its command line.
  machine_id    -- The machine; 0 is the host.
) AS
SELECT upid, upid, pid, name, start_ts, end_ts, parent_upid, uid, cmdline, machine_id FROM _process;

-- Who a utid is, for the views that show it.
CREATE VIEW _who AS
SELECT utid, tid, t.name AS thread_name, upid, pid, p.name AS process_name, is_main_thread,
  is_kernel_thread, t.machine_id
FROM _thread t LEFT JOIN _process p USING (upid);
