SELECT count(*), min(ts), max(ts + dur), sum(iowait_dur) FROM iowait_timeline;
SELECT (ts - 10000000000) / 1000 AS us, dur, iowait_dur, threads FROM iowait_timeline WHERE ts BETWEEN 10000100000 AND 10000800000;
