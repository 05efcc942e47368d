"""Recalling: the cached index, the ranker, and the context built from its hits."""
