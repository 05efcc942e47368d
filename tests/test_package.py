import subprocess
import sys
import zipfile

import keepwell

from support import ROOT, run_keepwell


def test_the_wheel_alone_runs_the_main_job(tmp_path, server, api_key):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        shipped = {name for name in archive.namelist() if name.startswith("keepwell/")}
    files = (path for path in (ROOT / "src").rglob("*.*") if "__pycache__" not in path.parts)
    assert shipped == {str(path.relative_to(ROOT / "src")) for path in files}

    result = run_keepwell(
        *["ingest", ROOT / "examples", "--ask", "database"],
        cwd=tmp_path,
        PYTHONPATH=tmp_path / "site",
        KEEPWELL_HOME=server.home.path,
        KEEPWELL_API_KEY=api_key,
    )
    assert "PostgreSQL as the database" in result.stdout, result.stderr


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, keepwell.cli; print({'numpy', 'psycopg', 'typer'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_every_error_has_a_code_of_its_own():
    errors = keepwell.KeepwellError.__subclasses__()
    assert len({error.code for error in errors}) == len(errors) >= 6
    assert {error.__name__ for error in errors} <= set(keepwell.__all__)
