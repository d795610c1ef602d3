"""The generators of the golden tests. Each returns a Trace, or the bytes of a file."""
from . import analyses, attribution, inputs, recorders, sched

SCENARIOS = {f"{module.__name__.rpartition('.')[2]}.{function.__name__}": function
             for module in (analyses, attribution, inputs, recorders, sched)
             for function in module.SCENARIOS}
