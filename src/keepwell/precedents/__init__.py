"""Checking an action against standing decisions and rules. Start at `find.py`."""
