"""The `keepwell` command."""

import sys


def main() -> None:
    """Run the command line. Its imports wait until here, since they take most of a second."""
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and "--help" not in arguments:
        from keepwell.agents.hook.client import run_hook

        raise SystemExit(run_hook(arguments[1:]))

    from keepwell.cli.app import run

    raise SystemExit(run())
