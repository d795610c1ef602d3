-- The private tables. src/storage/rows.c fills them, in this order of columns.
-- _timeline and its view _row are laid out for each trace by src/storage/timeline.c.

-- Durations and end states of timeline rows that were still open when they were written.
CREATE TABLE _late(id INTEGER PRIMARY KEY, dur, end_state);
CREATE TABLE _blocked_state(id INTEGER PRIMARY KEY, io_wait, function);

-- A key is the id of a name. A value is an integer, text, or a real that is the id of a stack.
CREATE TABLE _arg(arg_set_id INTEGER, key, value, PRIMARY KEY (arg_set_id, key)) WITHOUT ROWID;
CREATE TABLE _name(id INTEGER PRIMARY KEY, text TEXT);
CREATE TABLE _state(id INTEGER PRIMARY KEY, text TEXT);

-- A stack has frames of its own, or is a user stack and a kernel stack that were recorded apart.
CREATE TABLE _stack_part(id INTEGER PRIMARY KEY, frames TEXT, user_id, kernel_id);
CREATE VIEW _stack AS
SELECT id, coalesce(frames, (SELECT frames FROM _stack_part WHERE id = s.user_id) || ';' ||
  (SELECT frames FROM _stack_part WHERE id = s.kernel_id)) AS text
FROM _stack_part s;

CREATE TABLE _thread(
  utid INTEGER PRIMARY KEY, tid INTEGER, name TEXT, start_ts INTEGER, end_ts INTEGER, upid INTEGER,
  is_main_thread INTEGER, is_kernel_thread INTEGER, machine_id INTEGER
);
CREATE TABLE _process(
  upid INTEGER PRIMARY KEY, pid INTEGER, name TEXT, start_ts INTEGER, end_ts INTEGER,
  parent_upid INTEGER, uid INTEGER, cmdline TEXT, machine_id INTEGER
);
CREATE TABLE _time_total(utid, machine_id, cpu, priority, state, count, dur, max_dur, max_ts);

-- Each wait on I/O, and each D sleep. ts and dur are the I/O's; state_ts and state_dur the sleep's.
CREATE TABLE _wait(
  id INTEGER PRIMARY KEY, io_wait, utid, ts, dur, unfinished, evidence, function, kind, file_id,
  file_evidence, disk_id, stack_id, syscall, slice_id, state, state_id, state_ts, state_dur,
  indirect_dur, waker_utid, waker_context
);
CREATE TABLE _wait_chain(state_id, utid, ts, dur, state, waker_utid, iowait_id, depth, overlap);

CREATE TABLE _file(id INTEGER PRIMARY KEY, machine_id, dev TEXT, ino INTEGER, path TEXT);
CREATE TABLE _file_op(
  ts, dur, utid, op, file_id, running, runnable, sleep, iowait, blocked, indirect
);
CREATE TABLE _disk(id INTEGER PRIMARY KEY, machine_id, name TEXT, busy_dur, max_depth);
-- A histogram: how many of a disk's requests took at most this long.
CREATE TABLE _latency(disk_id, latency, at_most, PRIMARY KEY (disk_id, latency)) WITHOUT ROWID;
CREATE TABLE _block_request(
  disk_id, issue_ts, complete_ts, bytes, utid, queue_ts, sector, rwbs, error, requeues
);

CREATE TABLE _track(id INTEGER PRIMARY KEY, type TEXT, name TEXT, utid INTEGER, upid INTEGER);
CREATE TABLE _slice(
  id INTEGER PRIMARY KEY, ts, dur, name, track_id, depth, parent_id, open_dur, running, runnable,
  sleep, iowait, blocked, indirect
);
CREATE TABLE _counter(ts, track_id, value REAL);

-- A key of the two tables of totals can have several rows, which add up.
CREATE TABLE _syscall(ts, dur, utid, nr, name, ret);
CREATE TABLE _syscall_total(utid, nr, name, count, errors, dur, max_dur);
CREATE TABLE _lock_wait(ts, dur, utid, lock, type);
CREATE TABLE _lock_total(utid, lock, type, acquired, contended, averaged_over, dur, max_dur);

CREATE TABLE _data_loss(cpu, ts, dur, count, machine_id);
CREATE TABLE _stat(name, severity, value, first_at, description);
CREATE TABLE _metadata(name, value, machine_id);
CREATE TABLE _bounds(start_ts, end_ts);
