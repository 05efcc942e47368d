"""LangGraph: memory around a chat model, a checkpointer, and a store."""

from keepwell.adapters.shared import needs_extra

with needs_extra("langgraph"):
    from keepwell.adapters.langgraph.chat import with_memory
    from keepwell.adapters.langgraph.saver import KeepwellSaver
    from keepwell.adapters.langgraph.store import KeepwellStore

__all__ = ["KeepwellSaver", "KeepwellStore", "with_memory"]
