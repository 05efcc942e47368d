"""The screening step: what the policy lets in at all."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from keepwell.domain import content_flags
from keepwell.domain.errors import PolicyError
from keepwell.domain.policy import Policy
from keepwell.domain.record import Origin, Source
from keepwell.domain.scope import is_task_scope
from keepwell.secrets import find_secrets, mask, masked_json
from keepwell.writing.claim import Claim

# These say what to do, not what is so. A hedge in one is only politeness.
_RULES = ("instruction", "permission", "non-goal")
_REMEDIES = {
    "third_party_private": "Leave the private detail out.",
    "speculation": "State it once it is settled.",
    "one_time_instructions": "Give it a ttl, or a scope with a session or task label.",
    "unverified_claims": "Cite a file or a URL that confirms it.",
}


def screen(claim: Claim, policy: Policy) -> Claim:
    """The claim as the policy accepts it. Raises `PolicyError` if it does not."""
    refuse_forbidden(claim.text, policy)
    if claim.key:
        # A key can be what makes a lone word a secret: "hunter2" under "db-password".
        is_lone_word = len(claim.text.split()) == 1
        refuse_forbidden(f"{claim.key}: {claim.text}" if is_lone_word else claim.key, policy)
    if claim.kind not in policy.kinds.allowed:
        allowed = ", ".join(policy.kinds.allowed)
        raise PolicyError(f"The policy has no kind {mask(claim.kind)!r}. Use one of: {allowed}.")
    if not claim.scope and not policy.scopes.allow_global:
        raise PolicyError("The policy allows no global record. Keep a label, such as the project.")
    _check_provenance(claim, policy)
    for setting, finding in _doubts(claim):
        claim = _treated(claim, policy, setting, finding)
    sources = tuple(map(_masked_source, claim.sources))
    return replace(claim, sources=sources, metadata=masked_json(claim.metadata))


def refuse_forbidden(text: str, policy: Policy) -> None:
    """Raise if `text` holds what no record or block may. The error never repeats the text."""
    if find_secrets(text):
        raise PolicyError("This holds a secret. Say where the credential is kept instead.")
    if any(_folded(phrase) in _folded(text) for phrase in policy.forbidden.phrases):
        raise PolicyError("This holds one of the policy's forbidden.phrases. Leave it out.")


def _check_provenance(claim: Claim, policy: Policy) -> None:
    rules = policy.provenance
    must_cite = claim.origin in rules.cite_for_origins or claim.kind in rules.cite_for_kinds
    if must_cite and not any(s.session_id or s.path or s.url for s in claim.sources):
        raise PolicyError(
            f"The policy wants a source for this {claim.origin} {claim.kind}."
            " Cite a turn, a file or a URL."
        )


def _doubts(claim: Claim) -> Iterator[tuple[str, str]]:
    """The settings of [forbidden] that apply to a claim, each with what was found."""
    if content_flags.is_private_to_another(claim.text, claim.scope.get("user")):
        yield "third_party_private", "private data about another person"
    ends_by_itself = claim.ttl or is_task_scope(claim.scope)
    if not ends_by_itself and content_flags.is_one_time(claim.text, is_order=claim.kind in _RULES):
        yield "one_time_instructions", "a one-time instruction"
    if claim.kind not in _RULES:
        if content_flags.is_speculation(claim.text):
            yield "speculation", "speculation"
        if content_flags.is_hearsay(claim.text) and not any(s.path or s.url for s in claim.sources):
            yield "unverified_claims", "an unverified claim"


def _treated(claim: Claim, policy: Policy, setting: str, finding: str) -> Claim:
    treatment = getattr(policy.forbidden, setting)
    why = f"reads as {finding} (forbidden.{setting})"
    if treatment == "allow":
        return claim
    if treatment == "refuse":
        raise PolicyError(f"This {why}. {_REMEDIES[setting]}")
    if treatment == "review" or "hypothesis" not in policy.kinds.allowed:
        return replace(claim, hold=claim.hold or f"it {why}")
    if claim.kind == "hypothesis":
        return claim
    # A change of kind must not lift the review that the first kind would have had.
    is_inferred = claim.origin in (Origin.MODEL_INFERRED, Origin.TOOL_OUTPUT)
    if is_inferred and claim.kind in policy.promotion.review_inferred_kinds:
        claim = replace(claim, hold=claim.hold or f"an inferred {claim.kind} needs review")
    return replace(claim, kind="hypothesis", notes=(*claim.notes, f"a hypothesis: it {why}"))


def _masked_source(source: Source) -> Source:
    return replace(
        source,
        quote=source.quote and mask(source.quote),
        url=source.url and mask(source.url),
        path=source.path and mask(source.path),
        version=source.version and mask(source.version),
        speaker=source.speaker and mask(source.speaker),
        message_id=source.message_id and mask(source.message_id),
    )


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
