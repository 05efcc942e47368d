"""How far a statement reaches: one project, or all of a person's."""

import re

from keepwell.domain.policy import Scopes
from keepwell.domain.scope import Scope
from keepwell.language.lexicon import cue


def lasting_scope(
    policy: Scopes, said_in: Scope, kind: str, text: str, *, is_certain: bool = True
) -> Scope:
    """Only what is certain follows a person into other projects: a taste, or what says so."""
    if is_certain and cue("keeping.every_project").search(text):
        scope = policy.promoted(said_in, kind)
        return {label: value for label, value in scope.items() if label != "project"}
    name = re.escape(said_in.get("project", "").rstrip("/").rpartition("/")[2])
    is_named = name and re.search(rf"\b{name}\b", text, re.IGNORECASE)
    is_tied = bool(is_named or cue("keeping.tied_to_project").search(text))
    return policy.promoted(said_in, kind, tied_to_project=is_tied or not is_certain)
