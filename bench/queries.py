"""The SQL that is timed."""
from collections.abc import Callable
from typing import NamedTuple

Ask = Callable[[str], int]

SUMMARIES = [
    *(f"iowait_by_{what}" for what in ("thread", "process", "function", "kind", "file", "disk", "stack", "syscall",
                                       "slice")),
    "iowait_timeline", "iowait_coverage", "blocked_by_function", "blocked_by_thread", "disk_stats",
    "block_by_submitter", "syscall_by_thread", "lock_by_thread", "lock_by_name", "thread_time", "process_time",
    "cpu_time", "cpu_time_by_priority", "slice_time"]


class Query(NamedTuple):
    plain: str
    native: str


def query(sql: str, joined: str = "") -> Callable[[Ask], Query]:
    """Perfetto's export has no EXTRACT_ARG and no index to look one up in, so it gets the `joined` form."""
    def fill(ask: Ask) -> Query:
        values = {"middle": ask("SELECT (min(ts) + max(ts)) / 2 FROM sched") if "{middle}" in sql else 0,
                  "tid": ask("SELECT tid FROM sched JOIN thread USING (utid) WHERE tid GROUP BY tid "
                             "ORDER BY count(*) DESC, tid") if "{tid}" in sql else 0}
        return Query((joined or sql).format(**values), sql.format(**values))
    return fill


QUERIES = {
    "Time by state": query("SELECT state, sum(dur) FROM thread_state WHERE dur > 0 GROUP BY state"),
    "One thread's states": query(
        "SELECT state, count(*), sum(dur) FROM thread_state "
        "WHERE utid = (SELECT utid FROM thread WHERE tid = {tid}) GROUP BY state"),
    "Longest runnable waits": query(
        "SELECT ts, dur, utid FROM thread_state WHERE state IN ('R', 'R+') ORDER BY dur DESC LIMIT 10"),
    "CPU time by thread": query(
        "SELECT name, sum(dur) FROM sched JOIN thread USING (utid) GROUP BY utid ORDER BY 2 DESC LIMIT 10"),
    "CPU time by process": query(
        "SELECT process.name, sum(dur) FROM sched JOIN thread USING (utid) JOIN process USING (upid) "
        "GROUP BY upid ORDER BY 2 DESC LIMIT 10"),
    "Events by name": query("SELECT name, count(*) FROM ftrace_event GROUP BY name"),
    "Join to `args`": query(
        "SELECT count(*), sum(int_value) FROM ftrace_event JOIN args USING (arg_set_id) "
        "WHERE name = 'block_rq_issue' AND key = 'nr_sector'"),
    "`EXTRACT_ARG`": query(
        "SELECT EXTRACT_ARG(arg_set_id, 'target_cpu'), count(*) FROM ftrace_event "
        "WHERE name = 'sched_waking' GROUP BY 1",
        "SELECT int_value, count(*) FROM ftrace_event JOIN args USING (arg_set_id) "
        "WHERE name = 'sched_waking' AND key = 'target_cpu' GROUP BY 1"),
    "A window of 100 ms": query(
        "SELECT cpu, count(*), sum(dur) FROM sched WHERE ts BETWEEN {middle} AND {middle} + 100000000 GROUP BY cpu"),
    "The waker's state": query(
        "SELECT w.state, count(*) FROM thread_state s JOIN thread_state w ON w.id = s.waker_id GROUP BY 1"),
}
