"""Long-term memory for AI agents that a person can trust and correct.

Start with `connect`, then `Store.scope`: the handle it gives is the only way to any memory.
"""

TYPE_CHECKING = False  # Importing typing would slow the start of every command.
if TYPE_CHECKING:
    from keepwell.public import *  # noqa: F403


def __getattr__(name: str) -> object:
    """Load the public names on first use, since NumPy and psycopg take long to import."""
    from importlib import import_module
    from importlib.util import find_spec

    if name == "aio":
        return import_module("keepwell.aio")
    is_private = name.startswith("_") and name != "__all__"
    if not is_private and find_spec(f"keepwell.{name}") is None:
        public = import_module("keepwell.public")
        if name == "__all__" or name in public.__all__:
            return getattr(public, name)
    raise AttributeError(f"module 'keepwell' has no attribute {name!r}")


def __dir__() -> list[str]:
    from importlib import import_module

    return sorted({*globals(), *import_module("keepwell.public").__all__})
