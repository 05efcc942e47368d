"""Turning conversations into records. `docs/explanation/consolidation.md` describes the steps."""
