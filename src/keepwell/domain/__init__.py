"""The concepts and their rules, free of I/O."""
