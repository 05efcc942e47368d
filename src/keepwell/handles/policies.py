"""The handle of a tenant's write policy."""

from keepwell.db import governance
from keepwell.domain.arguments import text_argument
from keepwell.domain.errors import NotFound
from keepwell.domain.governance import StoredPolicy
from keepwell.domain.policy import Policy, parse_policy
from keepwell.handles.base import KeyHandle
from keepwell.handles.transport import operation

_MAX_CHARS = 1_000_000


class Policies(KeyHandle):
    """Every version of the policy is kept, since receipts name them."""

    @operation("policy/show")
    def show(self, version: int | None = None) -> StoredPolicy:
        """The policy in force, or an earlier version.

        Args:
            version: An earlier version's number.
        """
        with self._begin() as tx:
            versions = governance.policy_versions(tx)
        for stored in reversed(versions):
            if version in (None, stored.version):
                return stored
        raise NotFound(f"There is no policy version {version}. The latest is {len(versions)}.")

    @operation("policy/check")
    def check(self, source: str) -> Policy:
        """The settings that a TOML text would give. A mistyped one raises, by name.

        Args:
            source: The policy as TOML.
        """
        return parse_policy(source and text_argument("The policy", source, limit=_MAX_CHARS))

    @operation("policy/apply", writes=True)
    def apply(self, source: str) -> StoredPolicy:
        """Make a TOML text the policy, for writes from now on. It requires an admin key.

        Args:
            source: The policy as TOML. A setting that is left out has its default.
        """
        policy = self.check(source)
        with self._begin() as tx:
            governance.apply_policy(tx, source, policy)
            return governance.policy_versions(tx)[-1]
