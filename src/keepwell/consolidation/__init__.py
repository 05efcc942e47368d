"""Turning conversations into records. `docs/consolidation.md` describes the steps."""
