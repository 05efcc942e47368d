"""The private PostgreSQL that a home runs for itself."""
