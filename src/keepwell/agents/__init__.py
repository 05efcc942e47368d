"""Integrations with agents. `hook/` runs on each event, and `service/` answers it."""
