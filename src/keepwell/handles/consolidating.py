"""The calls that turn conversations into records, and read the links between those."""

from keepwell.handles.base import ScopedHandle


class ConsolidatingCalls(ScopedHandle):
    pass
