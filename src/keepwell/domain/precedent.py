"""What `precedents` gives back."""

from dataclasses import dataclass

from keepwell.domain.hit import Hit


@dataclass(frozen=True, slots=True, kw_only=True)
class Precedent(Hit):
    """A decision or rule that bears on an action.

    Attributes:
        conflicts: Whether the action appears to go against it.
        clear: Whether it plainly does, and the rule is a person's word. Only then is it fit to stop
            the action.
        reason: How the action goes against it.
    """

    conflicts: bool = False
    clear: bool = False
    reason: str | None = None
