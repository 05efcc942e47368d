"""The call that checks an action against standing decisions."""

from keepwell.handles.base import ScopedHandle


class PrecedentCalls(ScopedHandle):
    pass
