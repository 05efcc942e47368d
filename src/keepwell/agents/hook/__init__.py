"""The short-lived process that an agent runs on each event. It uses the standard library alone."""
