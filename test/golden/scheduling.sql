SELECT (ts - 10000000000) / 1000 AS us, dur, cpu, tid, end_state, priority FROM sched JOIN thread USING (utid);
SELECT (s.ts - 10000000000) / 1000 AS us, s.dur, t.tid, s.state, s.io_wait, w.tid AS waker,
  r.state AS waker_state, s.irq_context
FROM thread_state s JOIN thread t USING (utid) LEFT JOIN thread w ON w.utid = s.waker_utid
  LEFT JOIN thread_state r ON r.id = s.waker_id
WHERE t.tid > 1;
SELECT (ts - 10000000000) / 1000 AS us, i.name, tid FROM instants i JOIN thread ON ref = utid WHERE ts >= 10000000000;
SELECT ts, dur, unfinished, tid, pid, process_name, is_main_thread, evidence FROM iowait;
SELECT * FROM trace_bounds;
