CREATE VIEW syscall(
  -- Each syscall whose entry is in the trace.
  ts,    -- The entry.
  dur,   -- Until the exit; -1 if there is none, or events were lost.
  utid,  -- Joins thread.
  nr,    -- Its number.
  name,  -- Its name, where the architecture is known.
  ret    -- What it returned.
) AS SELECT ts, dur, utid, nr, (SELECT text FROM _name WHERE id = s.name), ret FROM _syscall s;

CREATE VIEW syscall_by_thread(
  -- The syscalls that returned, as perf trace -s counts them, the most time first.
  utid,         -- Joins thread.
  tid,          -- The kernel's id of the thread.
  thread_name,  -- The thread's name.
  nr,           -- The syscall's number.
  name,         -- Its name.
  count,        -- How many calls.
  errors,       -- How many returned an errno.
  total_dur,    -- Their total.
  avg_dur,      -- Their mean.
  max_dur       -- The longest.
) AS
SELECT utid, tid, t.name, nr, text, n, failures, total, total / n, longest
FROM (
  SELECT utid, nr, name AS name_id, sum(count) AS n, sum(errors) AS failures, sum(dur) AS total,
    max(max_dur) AS longest
  FROM _syscall_total GROUP BY utid, nr, name
) CROSS JOIN _thread t USING (utid) LEFT JOIN _name ON id = name_id
ORDER BY total DESC, utid, nr;

CREATE VIEW lock_wait(
  -- Each wait for a kernel lock, from lockdep's events or contention_begin and contention_end.
  ts,    -- When it found the lock taken.
  dur,   -- Until it had the lock; -1 if it was waiting at the end, or events were lost.
  utid,  -- Joins thread.
  lock,  -- The lock's name, or else its address.
  type   -- Such as mutex, spinlock or rwsem:W, for contention events.
) AS SELECT ts, dur, utid, lock, (SELECT text FROM _name WHERE id = type) FROM _lock_wait;

CREATE VIEW lock_by_thread(
  -- Locking by thread, as perf lock report -t counts it, the most waiting first.
  utid,         -- Joins thread.
  tid,          -- The kernel's id of the thread.
  thread_name,  -- The thread's name.
  acquired,     -- How often it got a lock. Contention events show only the times that it waited.
  contended,    -- How often it had to wait.
  total_wait,   -- How long in all.
  avg_wait,     -- The mean; 0 if it never waited.
  max_wait      -- The longest.
) AS
SELECT utid, tid, name, sum(acquired), sum(contended), sum(dur),
  sum(dur) / max(1, sum(averaged_over)), max(max_dur)
FROM _lock_total CROSS JOIN _thread USING (utid)
GROUP BY utid HAVING sum(acquired) > 0
ORDER BY 6 DESC, 4 DESC, utid;

CREATE VIEW lock_by_name(
  -- Locking by lock, as perf lock report counts it, the most waiting first.
  lock,        -- The lock's name, or else its address.
  type,        -- Such as mutex, spinlock or rwsem, for contention events.
  acquired,    -- How often it was taken.
  contended,   -- How often a thread had to wait for it.
  total_wait,  -- How long in all.
  avg_wait,    -- The mean; 0 if nobody waited.
  max_wait     -- The longest.
) AS
SELECT lock, min(replace(replace(text, ':R', ''), ':W', '')), sum(acquired), sum(contended),
  sum(dur), sum(dur) / max(1, sum(averaged_over)), max(max_dur)
FROM _lock_total LEFT JOIN _name ON id = type
GROUP BY lock, CASE WHEN lock IS NULL THEN substr(text, 1, 4) END HAVING sum(acquired) > 0
ORDER BY 5 DESC, 3 DESC, 1, 2;
