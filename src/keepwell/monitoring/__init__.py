"""Metrics, spans, logs and alerts. None of them holds a user's text or name."""
