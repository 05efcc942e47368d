"""Run a benchmark of release 0.1.0, installed from its commit, and then the present one.

python benchmarks/beside.py http_load.py --seconds 60
"""

import subprocess
import sys
import venv
from pathlib import Path

from platformdirs import user_cache_path

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "823653b"


def installed_release() -> Path:
    folder = user_cache_path("keepwell") / f"release-{RELEASE}"
    if not (folder / ".venv/bin/keepwell").exists():
        folder.mkdir(parents=True, exist_ok=True)
        files = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
        venv.create(folder / ".venv", with_pip=True)
        subprocess.run([folder / ".venv/bin/pip", "install", "--quiet", folder], check=True)
    return folder


def main() -> None:
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    script, *arguments = sys.argv[1:]
    release = installed_release()
    for name, python, root in (
        ("Release 0.1.0", release / ".venv/bin/python", release),
        ("This checkout", sys.executable, ROOT),
    ):
        print(f"\n{name}", flush=True)
        subprocess.run([python, root / "benchmarks" / script, *arguments], check=True)


if __name__ == "__main__":
    main()
