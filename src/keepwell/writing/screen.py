"""The screening step: what the policy lets in at all."""

from dataclasses import replace

from keepwell.domain.errors import PolicyError
from keepwell.domain.policy import Policy
from keepwell.domain.secrets import find_secrets, mask, masked_json
from keepwell.writing.claim import Claim


def screen(claim: Claim, policy: Policy) -> Claim:
    """The claim as the policy accepts it. Raises `PolicyError` if it does not."""
    refuse_forbidden(f"{claim.text}\n{claim.key or ''}", policy)
    if claim.kind not in policy.kinds.allowed:
        allowed = ", ".join(policy.kinds.allowed)
        raise PolicyError(f"The policy has no kind {mask(claim.kind)!r}. Use one of: {allowed}.")
    if not claim.scope and not policy.scopes.allow_global:
        raise PolicyError("The policy allows no global record. Keep a label, such as the project.")
    _check_provenance(claim, policy)
    sources = tuple(replace(s, quote=s.quote and mask(s.quote)) for s in claim.sources)
    return replace(claim, sources=sources, metadata=masked_json(claim.metadata))


def refuse_forbidden(text: str, policy: Policy) -> None:
    """Raise if `text` holds what no record or block may. The error never repeats the text."""
    if find_secrets(text):
        raise PolicyError("This holds a secret. Say where the credential is kept instead.")
    if any(phrase.casefold() in text.casefold() for phrase in policy.forbidden.phrases):
        raise PolicyError("This holds one of the policy's forbidden.phrases. Leave it out.")


def _check_provenance(claim: Claim, policy: Policy) -> None:
    rules = policy.provenance
    must_cite = claim.origin in rules.cite_for_origins or claim.kind in rules.cite_for_kinds
    if must_cite and not any(s.session_id or s.path or s.url for s in claim.sources):
        raise PolicyError(
            f"The policy wants a source for this {claim.origin} {claim.kind}."
            " Cite a turn, a file or a URL."
        )
