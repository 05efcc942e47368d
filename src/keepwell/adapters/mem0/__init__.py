"""Mem0's `Memory`, with the same calls and shapes, so that moving is a change of import."""

from keepwell.adapters.mem0.memory import AsyncMemory, Memory

__all__ = ["AsyncMemory", "Memory"]
