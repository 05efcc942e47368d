"""Keepwell's marked part of a MEMORY.md, AGENTS.md or CLAUDE.md. Start at `sync.py`."""
