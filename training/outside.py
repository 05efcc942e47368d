"""Labelled clauses of public data sets."""
