"""Episodic memory: storing turns, and telling which project they belong to."""
