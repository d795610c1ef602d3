CREATE VIEW file_op(
  -- Each operation on a file that has a start and an end event, and where its time went.
  ts,              -- When it began.
  dur,             -- How long it took; -1 if it was open at the end, or events were lost.
  utid,            -- Joins thread.
  op,              -- fsync, read or write.
  dev,             -- The file's device, as MAJOR:MINOR.
  ino,             -- The file's inode.
  path,            -- The file's path.
  running_dur,     -- Time running. These six are NULL in a trace with no switches.
  runnable_dur,    -- Time waiting for a CPU.
  sleep_dur,       -- Time in an interruptible sleep.
  iowait_dur,      -- Time in its own iowait.
  blocked_dur,     -- Other uninterruptible time.
  indirect_io_dur  -- The part of sleep_dur and blocked_dur behind another thread's iowait.
) AS
SELECT ts, dur, utid, (SELECT text FROM _name WHERE id = op), dev, ino, path, running, runnable,
  sleep, iowait, blocked, indirect
FROM _file_op LEFT JOIN _file ON id = file_id;

CREATE VIEW block_request(
  -- Each request to a disk. Bios that were merged into it are one row.
  disk,         -- The whole disk, as MAJOR:MINOR.
  sector,       -- Its first sector of 512 bytes; NULL for a flush.
  bytes,        -- Its size.
  rwbs,         -- The kernel's letters for its operation and flags.
  utid,         -- The thread that submitted it, not the one that dispatched it; joins thread.
  queue_ts,     -- When its first bio was queued.
  issue_ts,     -- When it last went to the driver.
  complete_ts,  -- When its last part was done.
  error,        -- 0, or a negative errno.
  requeues,     -- How often the driver handed it back.
  machine_id    -- The machine; 0 is the host.
) AS
SELECT name, sector, bytes, rwbs, utid, queue_ts, issue_ts, complete_ts, error, requeues, machine_id
FROM _block_request CROSS JOIN _disk ON id = disk_id;

CREATE VIEW disk_stats(
  -- Each disk's load. A saturated disk is busy with a deep queue; a slow one has long latencies.
  disk,             -- The whole disk, as MAJOR:MINOR.
  requests,         -- How many requests.
  bytes,            -- Their size.
  read_bytes,       -- The size of the reads.
  written_bytes,    -- The size of the writes.
  busy_dur,         -- Time with any request at the driver.
  utilization,      -- busy_dur over the length of the trace, from 0 to 1.
  avg_queue_depth,  -- The mean number of requests at the driver while it was busy.
  max_queue_depth,  -- The most at once.
  avg_queue_dur,    -- The mean time from queue to issue.
  avg_latency,      -- The mean time from issue to completion.
  p50_latency,      -- Its median. Percentiles are by nearest rank, and at most 1% high.
  p95_latency,      -- Its 95th percentile.
  p99_latency,      -- Its 99th percentile.
  max_latency,      -- The longest.
  machine_id        -- The machine; 0 is the host.
) AS
SELECT name, n, size, read, written, busy_dur, busy_dur * 1.0 / (end_ts - start_ts),
  service * 1.0 / busy_dur, max_depth, CAST(queued AS INTEGER), service / timed,
  (SELECT min(latency) FROM _latency WHERE disk_id = id AND at_most * 100 >= timed * 50),
  (SELECT min(latency) FROM _latency WHERE disk_id = id AND at_most * 100 >= timed * 95),
  (SELECT min(latency) FROM _latency WHERE disk_id = id AND at_most * 100 >= timed * 99),
  longest, machine_id
FROM (
  SELECT disk_id AS of_disk, count(*) AS n, sum(bytes) AS size,
    coalesce(sum(bytes) FILTER (WHERE instr(rwbs, 'R')), 0) AS read,
    coalesce(sum(bytes) FILTER (WHERE instr(rwbs, 'W')), 0) AS written,
    count(complete_ts - issue_ts) AS timed, sum(complete_ts - issue_ts) AS service,
    max(complete_ts - issue_ts) AS longest, avg(issue_ts - queue_ts) AS queued
  FROM _block_request GROUP BY disk_id
) JOIN _disk ON id = of_disk, _bounds
ORDER BY busy_dur DESC, name;

CREATE VIEW block_by_submitter(
  -- Who loads each disk, the most first. A victim has much iowait and little disk_dur.
  disk,         -- The whole disk, as MAJOR:MINOR.
  utid,         -- Joins thread; NULL for requests whose submitter is unknown.
  tid,          -- The kernel's id of the thread.
  thread_name,  -- The thread's name.
  requests,     -- How many requests.
  bytes,        -- Their size.
  disk_dur,     -- Their total time from issue to completion.
  avg_latency,  -- The mean of that.
  max_latency   -- The longest.
) AS
SELECT d.name, utid, tid, t.name, n, size, service, service / timed, longest
FROM (
  SELECT disk_id, utid, count(*) AS n, sum(bytes) AS size, count(complete_ts - issue_ts) AS timed,
    sum(complete_ts - issue_ts) AS service, max(complete_ts - issue_ts) AS longest
  FROM _block_request GROUP BY disk_id, utid
) CROSS JOIN _disk d ON id = disk_id LEFT JOIN _thread t USING (utid)
ORDER BY service DESC, size DESC, d.name, utid;
