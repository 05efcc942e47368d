"""The console: pages on which a person sees and corrects memory. See `docs/how-to/console.md`."""

from keepwell.console.app import mount, one_time_link

__all__ = ["mount", "one_time_link"]
