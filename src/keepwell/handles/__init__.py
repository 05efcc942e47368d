"""The calls of the public handles, in groups. Each checks arguments, then runs a service."""
