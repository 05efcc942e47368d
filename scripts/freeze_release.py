"""Save this release's public surface, a small store and its export, for later ones to honour.

Run it once for each release, when the schema is final: .venv/bin/python scripts/freeze_release.py
"""

import gzip
import json
import os
import sys
import tempfile
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import keepwell
from keepwell.admin.archive import export_store
from keepwell.db.embedded.backups import run_client
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer
from keepwell.db.login import open_connection

TESTS = Path(__file__).resolve().parent.parent / "tests"


def freeze(server: EmbeddedServer, folder: Path) -> None:
    sample, surface = import_module("archive.sample"), import_module("archive.surface")
    with keepwell.connect(home=server.home.path) as store:
        sample.fill(store)
        facts = {"shown": sample.shown_whole(store), "surface": surface.present(store)}
    for name, value in facts.items():
        (folder / f"{name}.json").write_text(json.dumps(value, indent=1) + "\n")
    export_store(folder / "export.jsonl", home=server.home.path)
    (folder / "export.jsonl").chmod(0o644)

    # The queue is Procrastinate's schema, which every upgrade installs afresh.
    with open_connection(server.owner_url()) as owner:
        owner.execute("SET search_path = keepwell; CALL drop_queue()")
    dump = server.home.path / "store.sql"
    if fault := run_client(server, "pg_dump", "keepwell", "--no-owner", f"--file={dump}"):
        sys.exit(fault)
    # Servers before PostgreSQL 17 do not know this setting.
    script = dump.read_bytes().replace(b"SET transaction_timeout = 0;\n", b"")
    (folder / "store.sql.gz").write_bytes(gzip.compress(script, mtime=0))


def main() -> None:
    sys.path.insert(0, str(TESTS))
    os.environ.pop("KEEPWELL_API_KEY", None)
    folder = TESTS / "archive" / "releases" / version("keepwell")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="kw-", dir="/tmp") as scratch:
        Path(scratch).chmod(0o711)  # Under root, PostgreSQL runs as another account.
        server = EmbeddedServer(Home(Path(scratch) / "home"))
        try:
            freeze(server, folder)
        finally:
            server.stop()
    for file in sorted(folder.iterdir()):
        print(f"{file.stat().st_size:>9,} {file.relative_to(TESTS.parent)}")


if __name__ == "__main__":
    main()
