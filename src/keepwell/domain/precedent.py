"""What `precedents` gives back."""

from dataclasses import dataclass

from keepwell.domain.hit import Hit


@dataclass(frozen=True, slots=True, kw_only=True)
class Precedent(Hit):
    """A decision or rule that bears on an action.

    `conflicts` says that the action appears to go against it, and `reason` how. `clear` says that
    it plainly does, and that the rule is a person's word: only then is it fit to stop the action.
    """

    conflicts: bool = False
    clear: bool = False
    reason: str | None = None
