"""The commands, by subject. Each module offers a Typer `app`, which `cli.app` picks up."""
