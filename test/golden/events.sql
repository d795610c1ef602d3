SELECT ts, e.name, cpu, tid, (
  SELECT group_concat(key || '=' || quote(coalesce(int_value, string_value)), ' ')
  FROM (SELECT * FROM args WHERE arg_set_id = e.arg_set_id ORDER BY key)
) AS args
FROM ftrace_event e LEFT JOIN thread USING (utid) WHERE ts NOT BETWEEN 9000000000 AND 9999999999;
SELECT name, value, first_at FROM stats WHERE value AND name != 'duplicate_instance_events';
