"""The handle of one scope: the only way to any memory."""

from dataclasses import replace

from keepwell.domain.scope import Scope, describe
from keepwell.handles.recalling import RecallingCalls
from keepwell.handles.session import Session
from keepwell.handles.writing import WritingCalls


class Memory(WritingCalls, RecallingCalls):
    """What one user, and perhaps one project or agent, remembers. `Store.scope` gives one."""

    @property
    def scope(self) -> Scope:
        """This handle's labels."""
        return dict(self._access.scope)

    def session(self, id: str, *, temporary: bool = False) -> Session:
        """A conversation. The turns of a `temporary` one are never recalled or promoted."""
        return Session(self._resources, self._access, id, temporary)

    def inspect(self) -> "Memory":
        """A handle that also sees narrower scopes, such as each agent's. It takes `inspect`."""
        return Memory(self._resources, replace(self._access, look_down=True))

    def __repr__(self) -> str:
        return f"<Memory {describe(self._access.scope)}>"
