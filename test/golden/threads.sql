SELECT tid, t.name, t.start_ts, t.end_ts, is_main_thread, is_kernel_thread, t.machine_id, pid
FROM thread t LEFT JOIN process USING (upid) WHERE tid > 1 ORDER BY t.machine_id, tid, utid;
SELECT pid, name, start_ts, end_ts, (SELECT pid FROM process WHERE upid = p.parent_upid) AS parent,
  uid, cmdline
FROM process p ORDER BY pid, start_ts;
SELECT tid, thread_name, count, total_dur FROM iowait_by_thread;
SELECT * FROM cpu_time;
