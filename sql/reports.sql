-- The queries of `report`, `diff` and `dump`. They read only public views, so they cannot disagree
-- with a user's own SQL. :top is the most rows wanted, and `chosen` holds the threads to report on.
-- A column's name tells the printer its unit: _dur, _wait and latency are times; ts is a timestamp.

-- query: choose
INSERT INTO chosen
SELECT utid FROM thread t LEFT JOIN process p USING (upid)
WHERE (?1 IS NULL OR ?1 IN (CAST(tid AS TEXT), ':' || tid, t.name) OR substr(?1, 1, 15) = t.name)
  AND (?2 IS NULL OR ?2 IN (CAST(pid AS TEXT), p.name) OR substr(?2, 1, 15) = p.name
    OR substr(p.name, -1 - length(?2)) = '/' || ?2);

-- query: trace
SELECT start_ts, end_ts - start_ts AS trace_dur,
  (SELECT count(*) FROM (SELECT DISTINCT machine_id, cpu FROM main.cpu_time_by_priority)) AS cpus,
  (SELECT str_value FROM metadata WHERE name = 'system_release') AS kernel,
  (SELECT str_value FROM metadata WHERE name = 'trace_type') AS format
FROM trace_bounds;

-- query: total
SELECT count(*) AS waits, coalesce(sum(dur), 0) AS total_dur,
  coalesce(sum(max(0, ts + dur - max(ts, start_ts, coalesce(covered, start_ts)))), 0) AS wall_dur,
  (SELECT coalesce(sum(dur), 0) FROM blocked WHERE io_wait IS NULL) AS unexplained_dur,
  EXISTS (
    SELECT 1 FROM metadata WHERE name = 'recorded_event' AND str_value = 'sched_switch'
  ) AND NOT EXISTS (SELECT 1 FROM blocked WHERE io_wait IS NULL AND dur IS NULL) AS has_evidence,
  count(dur) AS measured_waits
FROM (
  SELECT ts, dur,
    max(ts + dur) OVER (ORDER BY ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS covered
  FROM iowait
), trace_bounds;

-- query: threads
SELECT coalesce(name, ':' || tid) AS thread, tid, own AS iowait_dur,
  own * 1.0 / sum(own) OVER () AS share, waits, mean AS avg_dur, longest AS max_dur,
  behind AS indirect_dur
FROM (
  SELECT utid, sum(own) AS own, sum(waits) AS waits, max(mean) AS mean,
    max(longest) AS longest, sum(behind) AS behind
  FROM (
    SELECT utid, total_dur AS own, count AS waits, avg_dur AS mean, max_dur AS longest,
      NULL AS behind
    FROM iowait_by_thread
    UNION ALL
    SELECT utid, 0, 0, NULL, NULL, sum(overlap_dur) FROM wait_chain WHERE state != 'S' GROUP BY utid
  ) GROUP BY utid
) CROSS JOIN thread USING (utid)
ORDER BY own + coalesce(behind, 0) DESC, tid LIMIT :top;

-- query: files
-- I/O that has no file is named for what it is, and not lumped with that whose file is unknown.
SELECT file, total_dur AS iowait_dur, total_dur * 1.0 / sum(total_dur) OVER () AS share,
  count AS waits, avg_dur, max_dur
FROM (
  SELECT coalesce(path, coalesce(dev || ' ', '') || 'inode ' || ino) AS file, total_dur, count,
    avg_dur, max_dur
  FROM iowait_by_file WHERE ino NOT NULL
  UNION ALL
  SELECT CASE WHEN kind IN ('journal', 'metadata', 'swap') THEN '(' || kind || ')' END, sum(dur),
    count(*), sum(dur) / count(dur), max(dur)
  FROM iowait WHERE ino IS NULL GROUP BY 1
) ORDER BY total_dur DESC, file LIMIT :top;

-- query: disks
WITH waited AS MATERIALIZED (SELECT disk, sum(total_dur) AS dur FROM iowait_by_disk GROUP BY disk),
  loaded AS MATERIALIZED (SELECT * FROM disk_stats)
SELECT disk, dur AS iowait_dur, dur * 1.0 / (SELECT sum(dur) FROM waited) AS share,
  utilization AS busy, avg_queue_depth AS depth, requests, bytes, p50_latency, p99_latency
FROM (SELECT disk FROM waited UNION SELECT disk FROM loaded)
  LEFT JOIN (SELECT disk AS name, dur FROM waited) ON name IS disk LEFT JOIN loaded USING (disk)
ORDER BY dur DESC, busy DESC, disk LIMIT :top;

-- query: functions
SELECT blocked_function AS function, total_dur AS iowait_dur,
  total_dur * 1.0 / sum(total_dur) OVER () AS share, count AS waits, avg_dur, max_dur
FROM iowait_by_function ORDER BY total_dur DESC, function LIMIT :top;

-- query: kinds
SELECT kind, total_dur AS iowait_dur, total_dur * 1.0 / sum(total_dur) OVER () AS share,
  count AS waits, avg_dur, max_dur
FROM iowait_by_kind ORDER BY total_dur DESC, kind LIMIT :top;

-- query: longest
SELECT coalesce(thread_name, ':' || tid) AS thread, tid, ts, dur AS iowait_dur,
  CASE WHEN unfinished THEN 'yes' END AS unfinished, kind, disk,
  coalesce(path, coalesce(dev || ' ', '') || 'inode ' || ino) AS file, slice_name AS slice
FROM iowait
WHERE id IN (SELECT id FROM iowait WHERE utid IN chosen ORDER BY dur DESC, ts LIMIT min(:top, 1000))
ORDER BY dur DESC, ts;

-- query: submitters
SELECT coalesce(thread_name, ':' || tid) AS thread, tid, disk, requests, bytes, disk_dur,
  avg_latency, max_latency
FROM block_by_submitter LIMIT :top;

-- query: timeline
SELECT ts, dur AS interval_dur, iowait_dur, threads FROM iowait_timeline;

-- query: latencies
WITH RECURSIVE bucket(power) AS (SELECT 0 UNION ALL SELECT power + 1 FROM bucket WHERE power < 61)
SELECT disk, power, sum(requests) AS requests
FROM (
  SELECT disk, max(1, complete_ts - issue_ts >> 10 << 10) AS latency, count(*) AS requests
  FROM block_request WHERE latency NOT NULL GROUP BY 1, 2
) JOIN bucket ON latency >> power = 1
GROUP BY disk, power;

-- query: flames
WITH ranked AS (
  SELECT stack, total_dur, row_number() OVER (ORDER BY total_dur DESC) AS rank
  FROM iowait_by_stack WHERE total_dur > 0
)
SELECT CASE WHEN rank > 1000 THEN '[smaller stacks]' ELSE coalesce(stack, '[no stack]') END AS stack,
  sum(total_dur) AS total_dur
FROM ranked WHERE EXISTS (SELECT 1 FROM ranked WHERE stack NOT NULL) GROUP BY 1;

-- query: folded
SELECT coalesce(stack, blocked_function, '[unknown]') AS stack, sum(dur) AS total_dur
FROM iowait WHERE utid IN chosen AND dur > 0 GROUP BY 1;

-- query: notes
WITH
  recorded AS MATERIALIZED (SELECT str_value AS event FROM metadata WHERE name = 'recorded_event'),
  missing AS MATERIALIZED (
    SELECT aspect, 1 - share AS share, printf('%.0f%%', 100 - 100 * share) AS part
    FROM iowait_coverage WHERE share < 0.9
  ),
  unexplained AS MATERIALIZED (
    SELECT sum(dur) FILTER (WHERE io_wait IS NULL) AS dur, sum(dur) AS of_dur,
      count(io_wait) AS explained, count(*) AS waits, count(*) - count(dur) AS unmeasured
    FROM blocked
  ),
  lost AS MATERIALIZED (SELECT count(*) AS gaps, sum(count) AS events FROM data_loss),
  format AS MATERIALIZED (SELECT str_value AS name FROM metadata WHERE name = 'trace_type'),
  lacks(rank, note, command) AS MATERIALIZED (
    SELECT 1, 'When threads slept: it has no sched_switch events.', NULL
    WHERE 'sched_switch' NOT IN recorded
    UNION ALL
    SELECT 2,
      CASE WHEN explained = 0 AND NOT EXISTS (SELECT 1 FROM iowait) THEN
        printf('Whether %.3f s of blocked time was I/O: ', dur / 1e9) ||
        CASE WHEN 'sched_stat_iowait' IN recorded THEN 'schedstats were off, or none of it was.'
          ELSE 'it has no sched_stat_iowait (which needs schedstats), blocked reasons or stacks.'
        END
      ELSE printf('Whether %.3f s more of blocked time was I/O.', dur / 1e9) END, NULL
    FROM unexplained WHERE dur * 10 > of_dur AND (explained = 0 OR 'sched_stat_iowait' NOT IN recorded)
    UNION ALL
    SELECT 6, printf('How long %d of %d blocked waits took: their ends are missing, as when only ' ||
      'some tasks are recorded.', unmeasured, waits), NULL
    FROM unexplained, lost WHERE unmeasured * 10 > waits AND NOT gaps
    UNION ALL
    SELECT 3, 'The file, for ' || part || ' of the iowait: no file events cover it.', NULL
    FROM missing WHERE aspect = 'file'
    UNION ALL
    SELECT 4, 'The disk, for ' || part || ' of the iowait: no block events cover it.', NULL
    FROM missing WHERE aspect = 'disk'
    UNION ALL
    SELECT CASE WHEN unnamed THEN 10 ELSE 5 END,
      'The function, for ' || part || ' of the iowait: it has no kernel ' ||
        CASE WHEN unnamed THEN 'symbols. On the traced boot, and then with --kallsyms kallsyms.txt:'
          ELSE 'stacks.' END,
      CASE WHEN unnamed THEN 'sudo cat /proc/kallsyms > kallsyms.txt' END
    FROM missing, (SELECT count(*) AS unnamed FROM iowait_by_stack WHERE stack GLOB '*0x*')
    WHERE aspect = 'function'
    UNION ALL
    SELECT 9, 'The paths of the files. List them on the traced machine, and add --inodes inodes.txt:',
      'find MOUNTPOINT -xdev -printf ''%D %i %p\n'' > inodes.txt'
    FROM missing WHERE aspect = 'path'
      AND share > 0.1 + coalesce((SELECT 1 - share FROM iowait_coverage WHERE aspect = 'file'), 0)
    UNION ALL
    SELECT 7, printf('What happened in %d gap%s%s: the buffers were too small.', gaps,
      CASE WHEN gaps > 1 THEN 's' ELSE '' END, coalesce(', in which ' || events || ' events were lost', '')),
      NULL
    FROM lost WHERE gaps
  ),
  wanted(events) AS (
    VALUES ('sched:sched_switch sched:sched_waking sched:sched_stat_iowait sched:sched_stat_blocked' ||
      char(10) || 'block:block_bio_queue block:block_rq_issue block:block_rq_complete' ||
      char(10) || 'filemap:mm_filemap_add_to_page_cache iomap:iomap_iter ext4:ext4_sync_file_*')
  ),
  options(list) AS (
    SELECT '  -e ''' || replace(replace(events, ' ', ''' -e '''), char(10), ''' \' || char(10) || '  -e ''') ||
      ''' \' || char(10)
    FROM wanted
  )
SELECT note, command FROM (
  SELECT * FROM lacks
  UNION ALL
  SELECT 8, 'To record that' ||
      CASE name WHEN 'perfetto' THEN ' (Perfetto records no stacks; on Android, sched_blocked_reason names the function)' ELSE '' END || ':',
    'sudo sysctl kernel.sched_schedstats=1' || char(10) ||
    CASE name
      WHEN 'perf.data' THEN 'sudo perf record -a -g -m 64M \' || char(10) || list || '  -- sleep 10'
      ELSE 'sudo trace-cmd record -b 65536 \' || char(10) ||
        replace(list, 'sched_switch''', 'sched_switch'' -R ''stacktrace if prev_state & 2'' \' || char(10) || ' ') ||
        '  sleep 10'
    END
  FROM format, options WHERE EXISTS (SELECT 1 FROM lacks WHERE command IS NULL)
) ORDER BY rank;

-- query: chosen
WITH times AS MATERIALIZED (SELECT state, total_dur FROM thread_time WHERE utid IN chosen),
  behind AS MATERIALIZED (SELECT state, overlap_dur FROM wait_chain WHERE utid IN chosen)
SELECT count(*) AS threads,
  CASE WHEN count(*) = 1 THEN coalesce(t.name, '') || ':' || tid
    WHEN count(DISTINCT upid) = 1 AND count(upid) = count(*) THEN coalesce(p.name, '') || ':' || pid
    ELSE min(coalesce(p.name, t.name))
  END AS name,
  max(
    (SELECT coalesce(sum(total_dur), 0) FROM times WHERE state NOT IN ('sleep', 'idle')) +
      (SELECT coalesce(sum(overlap_dur), 0) FROM behind WHERE state = 'S'),
    (SELECT coalesce(sum(total_dur), 0) FROM iowait_by_thread WHERE utid IN chosen AND NOT EXISTS (SELECT 1 FROM times))
  ) AS awake_dur,
  coalesce(
    (SELECT sum(io_dur) FROM blocked_by_thread WHERE utid IN chosen),
    (SELECT sum(total_dur) FROM iowait_by_thread WHERE utid IN chosen), 0
  ) + (SELECT coalesce(sum(overlap_dur), 0) FROM behind) AS io_dur,
  (SELECT coalesce(sum(unknown_dur), 0) FROM blocked_by_thread WHERE utid IN chosen) AS unexplained_dur
FROM chosen JOIN thread t USING (utid) LEFT JOIN process p USING (upid);

-- query: time
WITH
  times AS MATERIALIZED (SELECT state, total_dur FROM thread_time WHERE utid IN chosen),
  sums AS MATERIALIZED (
    SELECT sum(total_dur) AS everything,
      coalesce(sum(total_dur) FILTER (WHERE state = 'running'), 0) AS running,
      coalesce(sum(total_dur) FILTER (WHERE state IN ('preempted', 'wakeup')), 0) AS runnable,
      coalesce(sum(total_dur) FILTER (WHERE state = 'blocked'), 0) AS blocked,
      coalesce(sum(total_dur) FILTER (WHERE state IN ('sleep', 'idle')), 0) AS asleep,
      (SELECT coalesce(sum(io_dur), 0) FROM blocked_by_thread WHERE utid IN chosen) AS own,
      (SELECT coalesce(sum(overlap_dur), 0) FROM wait_chain WHERE utid IN chosen AND state != 'S') AS blocked_behind,
      (SELECT coalesce(sum(overlap_dur), 0) FROM wait_chain WHERE utid IN chosen AND state = 'S') AS asleep_behind
    FROM times
  ),
  parts(state, dur) AS (
    SELECT 'running', running FROM sums
    UNION ALL SELECT 'runnable', runnable FROM sums
    UNION ALL SELECT 'own I/O', own FROM sums
    UNION ALL SELECT 'I/O through another thread', blocked_behind + asleep_behind FROM sums
    UNION ALL SELECT 'other: blocked', blocked - own - blocked_behind FROM sums
    UNION ALL SELECT 'other: asleep', asleep - asleep_behind FROM sums
  )
SELECT state, dur AS total_dur, dur * 1.0 / everything AS share FROM parts, sums WHERE everything;

-- query: own_files
SELECT coalesce(path, coalesce(dev || ' ', '') || 'inode ' || ino) AS file, sum(dur) AS iowait_dur,
  sum(dur) * 1.0 / sum(sum(dur)) OVER () AS share, count(*) AS waits, max(dur) AS max_dur
FROM iowait WHERE utid IN chosen GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT :top;

-- query: behind
SELECT coalesce(i.thread_name, ':' || i.tid) AS thread, i.tid, sum(overlap_dur) AS indirect_dur,
  count(*) AS waits, kind, disk, coalesce(path, coalesce(dev || ' ', '') || 'inode ' || ino) AS file
FROM wait_chain c CROSS JOIN iowait i ON i.id = iowait_id
WHERE c.utid IN chosen GROUP BY i.utid, kind, disk, file ORDER BY 3 DESC, 2 LIMIT :top;

-- query: slices
SELECT name AS slice, ts, dur AS total_dur, running_dur, runnable_dur, iowait_dur,
  indirect_io_dur AS indirect_dur,
  dur - running_dur - runnable_dur - iowait_dur - indirect_io_dur AS other_dur
FROM slice_time, trace_bounds
WHERE utid IN chosen AND dur > 0 AND ts <= end_ts AND ts + dur > start_ts
ORDER BY dur DESC, ts LIMIT min(:top, 1000);

-- query: cpus
-- A recording of some tasks shows their runs, but not that the CPU was idle in between.
SELECT cpu, running_dur, CASE WHEN is_whole THEN idle_dur END AS idle_dur,
  CASE WHEN is_whole THEN running_dur * 1.0 / (running_dur + idle_dur) END AS busy
FROM (
  SELECT *, idle_dur OR running_dur * 2 >= end_ts - start_ts AS is_whole FROM cpu_time, trace_bounds
);

-- query: tasks
WITH
  times AS MATERIALIZED (
    SELECT *, coalesce(upid, -1 - utid) AS task FROM thread_time WHERE utid IN chosen
  ),
  threads AS MATERIALIZED (
    SELECT task, utid, sum(ran) OVER (PARTITION BY task) AS task_ran,
      count(*) OVER (PARTITION BY task) AS siblings,
      row_number() OVER (PARTITION BY task ORDER BY ran DESC, utid) AS place
    FROM (SELECT task, utid, total(total_dur) FILTER (WHERE state = 'running') AS ran FROM times GROUP BY utid)
  ),
  tasks AS MATERIALIZED (
    SELECT task, siblings, row_number() OVER (ORDER BY task_ran DESC, task) AS rank
    FROM threads WHERE place = 1 ORDER BY rank LIMIT :top
  ),
  lines AS (
    SELECT task, rank, 0 AS place, '(all threads)' AS thread, NULL AS tid, 120 AS priority, state,
      sum(count) AS count, sum(total_dur) AS total_dur, max(max_dur) AS max_dur, max_ts
    FROM times JOIN tasks USING (task) WHERE siblings > 1 GROUP BY task, state
    UNION ALL
    SELECT task, rank, place, coalesce(thread_name, ':' || tid), tid, priority, state, count,
      total_dur, max_dur, max_ts
    FROM times JOIN threads USING (task, utid) JOIN tasks USING (task) WHERE place <= :top
  )
SELECT (SELECT coalesce(name, '') || ':' || pid FROM process WHERE upid = task) AS process, thread,
  tid, nullif(priority, 120) AS priority, state, total_dur, count, total_dur / count AS avg_dur,
  max_dur, max_ts
FROM lines
ORDER BY rank, place, nullif(priority, 120), instr('running preempted wakeup blocked sleep idle', state);

-- query: locks
SELECT lock, type, acquired, contended, total_wait, avg_wait, max_wait FROM lock_by_name LIMIT :top;

-- query: lock_threads
SELECT coalesce(thread_name, ':' || tid) AS thread, tid, acquired, contended, total_wait, avg_wait,
  max_wait
FROM lock_by_thread WHERE utid IN chosen ORDER BY total_wait DESC, acquired DESC, tid LIMIT :top;

-- query: syscalls
WITH calls AS MATERIALIZED (
  SELECT * FROM syscall_by_thread WHERE utid IN chosen ORDER BY total_dur DESC, tid LIMIT :top
)
SELECT coalesce(thread_name, ':' || tid) AS thread, tid, coalesce(name, 'syscall ' || nr) AS syscall,
  count, errors, total_dur, avg_dur, max_dur
FROM calls ORDER BY sum(total_dur) OVER (PARTITION BY utid) DESC, utid, total_dur DESC;

-- query: measures
WITH
  waits AS MATERIALIZED (
    SELECT dur, coalesce(thread_name, ':' || tid) AS thread, blocked_function, disk,
      coalesce(path, coalesce(dev || ' ', '') || 'inode ' || ino) AS file
    FROM iowait WHERE dur NOT NULL ORDER BY dur LIMIT -1
  ),
  samples(aspect, key, dur) AS (
    SELECT 'total', 'iowait', dur FROM waits
    UNION ALL SELECT 'thread', thread, dur FROM waits
    UNION ALL SELECT 'file', file, dur FROM waits
    UNION ALL SELECT 'function', blocked_function, dur FROM waits
    UNION ALL SELECT 'disk', disk, dur FROM waits
    UNION ALL SELECT 'operation', op, dur FROM file_op WHERE dur >= 0
    UNION ALL SELECT 'request', disk, complete_ts - issue_ts FROM block_request
    WHERE complete_ts - issue_ts NOT NULL
  )
SELECT aspect, key, count(*), sum(dur), sum(dur) / count(*), min(dur) FILTER (WHERE rank >= 0.95)
FROM (SELECT *, cume_dist() OVER (PARTITION BY aspect, key ORDER BY dur) AS rank FROM samples)
GROUP BY aspect, key;

-- query: comparison
CREATE TABLE measure(side, aspect, key, count, total, mean, p95);
CREATE TABLE setting(aspect, rise_dur, rise_percent);
INSERT INTO setting DEFAULT VALUES;
CREATE VIEW pair AS
SELECT aspect, key AS name,
  CASE WHEN count(*) = 2 THEN NULL WHEN max(side) THEN 'new' ELSE 'gone' END AS status,
  sum(CASE side WHEN 0 THEN -total ELSE total END) AS change_dur,
  max(total) FILTER (WHERE side = 0) AS old_total_dur, max(total) FILTER (WHERE side) AS new_total_dur,
  max(count) FILTER (WHERE side = 0) AS old_count, max(count) FILTER (WHERE side) AS new_count,
  max(mean) FILTER (WHERE side = 0) AS old_mean_dur, max(mean) FILTER (WHERE side) AS new_mean_dur,
  max(p95) FILTER (WHERE side = 0) AS old_p95_dur, max(p95) FILTER (WHERE side) AS new_p95_dur
FROM measure GROUP BY aspect, key;

-- query: changes
SELECT name, status, change_dur, old_total_dur, new_total_dur, old_count, new_count, old_mean_dur,
  new_mean_dur, old_p95_dur, new_p95_dur
FROM pair JOIN setting USING (aspect) ORDER BY abs(change_dur) DESC, name LIMIT :top;

-- query: slower
-- Fewer than ten samples are noise, and what is unknown on both sides need not be the same thing.
SELECT pair.aspect, name, old_mean_dur, new_mean_dur, old_p95_dur, new_p95_dur
FROM pair, setting
WHERE name NOT NULL AND min(old_count, new_count) >= 10 AND (
  new_mean_dur - old_mean_dur > max(rise_dur, old_mean_dur / 100.0 * rise_percent) OR
  new_p95_dur - old_p95_dur > max(rise_dur, old_p95_dur / 100.0 * rise_percent)
)
ORDER BY new_mean_dur * 1.0 / old_mean_dur DESC, 1, 2;

-- query: dump_header
SELECT 'tracer: nop' AS line, 0 AS is_warning
UNION ALL
SELECT CASE name WHEN 'system_release' THEN 'os release : ' ELSE 'arch : ' END || str_value, 0
FROM metadata WHERE name IN ('system_release', 'system_machine') AND machine_id = 0
UNION ALL
SELECT 'event : name = sched:' || str_value, 0
FROM metadata WHERE name = 'recorded_event' AND str_value = 'sched_stat_iowait'
UNION ALL
SELECT 'the trace has other machines, which text cannot tell apart; only the host is dumped', 1
WHERE EXISTS (SELECT 1 FROM thread WHERE machine_id != 0);

-- query: dump_losses
-- A report of a loss stands between the CPU's events on either side of it.
SELECT ts + (dur > 0 OR ts = end_ts) AS before_ts,
  printf('CPU:%d [LOST %sEVENTS]', coalesce(cpu, -1), coalesce(count || ' ', '')) AS line
FROM data_loss, trace_bounds WHERE machine_id = 0 ORDER BY 1;

-- query: dump_events
-- The host's rows come first.
SELECT ts, name, cpu, utid, arg_set_id, context FROM ftrace_event
WHERE ts BETWEEN ?1 AND ?2 AND id < (
  SELECT coalesce(min(int_value), 1 << 62) FROM metadata WHERE name = 'first_id' AND machine_id != 0
);

-- query: dump_thread
SELECT CASE WHEN tid = 0 THEN '<idle>' ELSE coalesce(t.name, '<...>') END, tid, pid
FROM thread t LEFT JOIN process USING (upid) WHERE utid = ?1;

-- query: dump_args
SELECT key, coalesce(int_value, string_value) FROM args WHERE arg_set_id = ?1;
