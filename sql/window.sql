-- For `report`, `diff` and `dump` with --from or --to on a database. These temporary views clip the
-- private tables to _window(t0, t1), and the public views are then made again over them.

CREATE TEMP VIEW _bounds AS
SELECT max(start_ts, t0) AS start_ts, min(end_ts, t1) AS end_ts FROM main._bounds, _window;

CREATE TEMP VIEW _data_loss AS
SELECT cpu, max(ts, t0) AS ts, min(ts + dur, t1) - max(ts, t0) AS dur, count, machine_id
FROM main._data_loss, _window WHERE ts <= t1 AND (ts + dur > t0 OR ts >= t0);

-- A link of a chain is in the window as far as its sleep and its iowait both are.
CREATE TEMP VIEW _wait_chain AS
SELECT c.state_id, c.utid, max(c.ts, t0) AS ts, min(c.ts + c.dur, t1) - max(c.ts, t0) AS dur,
  c.state, c.waker_utid, iowait_id, depth,
  min(overlap, min(c.ts + c.dur, w.ts + w.dur, t1) - max(c.ts, w.ts, t0)) AS overlap
FROM main._wait_chain c JOIN main._wait w ON w.id = iowait_id, _window
WHERE min(c.ts + c.dur, w.ts + w.dur, t1) > max(c.ts, w.ts, t0);

CREATE TEMP TABLE _wait AS
SELECT w.* FROM main._wait w, _window
WHERE (ts <= t1 AND (ts + dur > t0 OR ts >= t0)) OR (state_ts <= t1 AND state_ts + state_dur > t0);
UPDATE temp._wait
SET unfinished = unfinished OR coalesce(ts + dur > t1, 0),
  ts = max(ts, t0), dur = max(0, min(ts + dur, t1) - max(ts, t0)),
  state_ts = max(state_ts, t0), state_dur = max(0, min(state_ts + state_dur, t1) - max(state_ts, t0)),
  indirect_dur = 0
FROM _window;
UPDATE temp._wait SET indirect_dur = behind
FROM (SELECT state_id AS sleep, sum(overlap) AS behind FROM _wait_chain GROUP BY 1)
WHERE state_id = sleep;
CREATE INDEX temp._wait_by_id ON _wait(id);

CREATE TEMP TABLE _block_request AS
SELECT r.* FROM main._block_request r, _window
WHERE coalesce(issue_ts, complete_ts) <= t1 AND coalesce(complete_ts, issue_ts) >= t0;

CREATE TEMP TABLE _latency AS
SELECT DISTINCT disk_id, complete_ts - issue_ts AS latency,
  count(*) OVER (PARTITION BY disk_id ORDER BY complete_ts - issue_ts) AS at_most
FROM _block_request WHERE latency NOT NULL;

CREATE TEMP TABLE _disk AS
SELECT id, machine_id, name, busy_dur, NULL AS max_depth
FROM (SELECT id, machine_id, name FROM main._disk) LEFT JOIN (
  SELECT disk_id, sum(max(0, min(complete_ts, t1) - max(issue_ts, t0, coalesce(covered, t0)))) AS busy_dur
  FROM (
    SELECT *, max(complete_ts) OVER (
      PARTITION BY disk_id ORDER BY issue_ts ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ) AS covered
    FROM _block_request WHERE complete_ts - issue_ts NOT NULL
  ), _window GROUP BY disk_id
) ON disk_id = id;

-- An operation keeps its whole time by state, so only those that lie within are taken.
CREATE TEMP VIEW _file_op AS
SELECT o.* FROM main._file_op o, _window WHERE ts >= t0 AND ts + dur <= t1;

CREATE TEMP VIEW _syscall_total AS
SELECT utid, nr, name, 1 AS count, ret BETWEEN -4095 AND -1 AS errors,
  ts + dur - max(ts, t0) AS dur, ts + dur - max(ts, t0) AS max_dur
FROM main._syscall, _window WHERE main._syscall.dur >= 0 AND ts + main._syscall.dur BETWEEN t0 AND t1;

-- Only the acquisitions that had to wait have a time.
CREATE TEMP VIEW _lock_total AS
SELECT utid, lock, type, 1 AS acquired, 1 AS contended, 1 AS averaged_over,
  ts + dur - max(ts, t0) AS dur, ts + dur - max(ts, t0) AS max_dur
FROM main._lock_wait, _window
WHERE main._lock_wait.dur >= 0 AND ts + main._lock_wait.dur BETWEEN t0 AND t1;

-- The states are not split by priority here. An open one lasts to the end, unless events were lost.
CREATE TEMP VIEW _time_total AS
WITH
  timed AS (
    SELECT id, utid, cpu, tag, ts,
      coalesce(dur, (SELECT dur FROM main._late l WHERE l.id = r.id)) AS dur
    FROM main._row r WHERE tag < 192 AND ts <= (SELECT t1 FROM _window)
  ),
  clipped AS MATERIALIZED (
    SELECT id, utid, cpu, tag, ts, dur FROM timed
    WHERE dur IS NULL OR ts + dur > (SELECT t0 FROM _window)
  ),
  last_rows AS (
    SELECT max(id) FROM main._row
    WHERE tag < 192 AND EXISTS (SELECT 1 FROM clipped WHERE dur IS NULL)
    GROUP BY CASE WHEN tag < 32 THEN -1 - cpu ELSE utid END
  ),
  counted AS MATERIALIZED (
    SELECT utid, cpu, tag, max(ts, start_ts) AS start,
      min(coalesce(ts + dur, end_ts), end_ts) - max(ts, start_ts) AS length
    FROM clipped c, _bounds
    WHERE NOT (tag >= 160 AND tag & 31 IN (9, 10, 12)) AND (dur NOT NULL OR (
      id IN last_rows AND NOT EXISTS (SELECT 1 FROM main._data_loss d WHERE d.ts + d.dur > c.ts)
    ))
  )
SELECT utid, (SELECT machine_id FROM main._thread t WHERE t.utid = counted.utid) AS machine_id,
  NULL AS cpu, NULL AS priority,
  CASE WHEN tag < 64 THEN 0 WHEN tag BETWEEN 96 AND 159 THEN 2 WHEN tag & 31 IN (1, 2, 15) THEN 1
    WHEN tag & 31 IN (4, 5) THEN 4 WHEN tag & 31 = 6 THEN 5 ELSE 3
  END AS state,
  count(*) AS count, sum(length) AS dur, max(length) AS max_dur, start AS max_ts
FROM counted WHERE tag >= 32 GROUP BY utid, state
UNION ALL
SELECT NULL, machine_id, cpu, NULL, CASE WHEN tag < 32 THEN 5 ELSE 0 END, count(*), sum(length),
  max(length), start
FROM counted CROSS JOIN main._thread USING (utid) WHERE tag < 64 GROUP BY machine_id, cpu, 5;
