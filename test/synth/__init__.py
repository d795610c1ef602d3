"""Writes one scenario, a `Trace`, in every format that tpimport reads."""
from .formats import FORMATS, GROUPS
from .model import Trace

__all__ = ["FORMATS", "GROUPS", "Trace"]
