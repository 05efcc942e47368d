"""The calls on a framework's own key-value data."""

from keepwell.handles.base import ScopedHandle


class ItemCalls(ScopedHandle):
    pass
