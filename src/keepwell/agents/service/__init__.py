"""The warm process that answers the hooks of a home."""
