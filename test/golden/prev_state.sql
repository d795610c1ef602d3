SELECT tid, end_state FROM sched JOIN thread USING (utid) WHERE tid;
SELECT DISTINCT EXTRACT_ARG(arg_set_id, 'prev_state') AS of_idle
FROM instants JOIN thread ON ref = utid WHERE is_idle;
