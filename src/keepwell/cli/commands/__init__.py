"""The commands, by subject. Each module offers a Typer `app`, listed in `cli/sections.py`."""
