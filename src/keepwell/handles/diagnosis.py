"""The checks of a store that need its connections. Each returns what it found, or raises."""

from typing import Self

from keepwell.admin.isolation_probe import leaking_tables
from keepwell.db import catalogue
from keepwell.db.migrate import shipped_migrations
from keepwell.domain.errors import KeepwellError
from keepwell.handles.base import KeyHandle


class Diagnosis(KeyHandle):
    @classmethod
    def of(cls, store: KeyHandle) -> Self:
        return cls(store._backend, store._caller)

    def server(self) -> str:
        with self._begin() as tx:
            if catalogue.logs_bound_values(tx):
                raise KeepwellError(
                    "The server logs statements with their values, API keys included."
                    " Set log_parameter_max_length = 0."
                )
            return catalogue.server_version(tx)

    def migrations(self) -> str:
        """Connecting has already refused a store with more or fewer."""
        return f"all {len(shipped_migrations())} are applied"

    def row_security(self) -> str:
        with self._begin() as tx:
            if tables := catalogue.unprotected_tables(tx):
                raise KeepwellError(
                    f"It is not forced on: {', '.join(tables)}. As the owner, run for each:"
                    " ALTER TABLE keepwell.NAME ENABLE ROW LEVEL SECURITY,"
                    " FORCE ROW LEVEL SECURITY."
                )
        return "forced on every table"

    def isolation(self) -> str:
        with self._begin() as tx:
            if tables := leaking_tables(tx, self._caller, self._resources.encoder):
                raise KeepwellError(
                    f"One user can read another's rows in: {', '.join(tables)}. Look there, in"
                    " pg_policies, for a policy that the migrations did not make, and drop it."
                )
        return "one probe user sees nothing of another"

    def encoder(self) -> str:
        encoder = self._resources.encoder
        return f"{encoder.identity}, {len(encoder.encode_query('ready'))} dimensions"
