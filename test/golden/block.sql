SELECT disk, sector, bytes, rwbs, tid, queue_ts % 1000000 AS queued, issue_ts % 1000000 AS issued,
  complete_ts % 1000000 AS completed, error, requeues
FROM block_request LEFT JOIN thread USING (utid);
SELECT * FROM disk_stats;
SELECT disk, tid, requests, bytes, disk_dur, avg_latency, max_latency FROM block_by_submitter;
