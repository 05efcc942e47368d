"""The `keepwell` command."""


def main() -> None:
    """Run the command line. Its imports wait until here, since they take most of a second."""
    from keepwell.cli.app import run

    raise SystemExit(run())
