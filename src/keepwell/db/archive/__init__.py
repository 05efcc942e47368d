"""The SQL of exports and imports. `tables.py` says what travels; `merging.py` is the import."""
