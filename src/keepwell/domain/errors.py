"""Every error that Keepwell raises. A `code` is stable; a message says what to do."""

from typing import ClassVar


class KeepwellError(Exception):
    """The root of all Keepwell's errors. `field` names the argument at fault, where one is."""

    code: ClassVar[str] = "keepwell_error"

    def __init__(self, *args: object, field: str | None = None) -> None:
        super().__init__(*args)
        self.field = field


class ScopeError(KeepwellError):
    """The labels do not name a scope."""

    code = "scope_error"


class AccessDenied(KeepwellError):
    """The key is wrong, or its role lacks the right."""

    code = "access_denied"


class PolicyError(KeepwellError):
    """The write policy refuses this write."""

    code = "policy_error"


class NotFound(KeepwellError):
    """Nothing with that id is visible to this handle."""

    code = "not_found"


class InvalidInput(KeepwellError):
    """An argument or a file cannot be used as given."""

    code = "invalid_input"


class TooLarge(InvalidInput):
    """A server refuses a request for its size."""


class Unavailable(KeepwellError):
    """The database or a model cannot be reached. A later call may succeed."""

    code = "unavailable"
