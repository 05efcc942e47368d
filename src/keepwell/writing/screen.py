"""The screening step: what the policy lets in at all."""

from keepwell.domain.errors import PolicyError
from keepwell.domain.policy import Policy
from keepwell.writing.claim import Claim


def screen(claim: Claim, policy: Policy) -> Claim:
    """The claim as the policy accepts it. Raises `PolicyError` if it does not."""
    if claim.kind not in policy.kinds.allowed:
        allowed = ", ".join(policy.kinds.allowed)
        raise PolicyError(f"The policy has no kind {claim.kind!r}. Use one of: {allowed}.")
    return claim
