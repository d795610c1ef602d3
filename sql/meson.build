sql_views = files(
  'trace.sql',
  'events.sql',
  'sched.sql',
  'time.sql',
  'iowait.sql',
  'blocked.sql',
  'io.sql',
  'slices.sql',
  'calls.sql',
)
sql_source = custom_target(
  output: 'scripts.c',
  command: [embed, 'SQL_TABLES=', files('tables.sql'), 'SQL_VIEWS=', sql_views],
  capture: true,
)
