"""Memory that arrives unasked. `client.py` is the hook, and `service.py` is what answers it."""
