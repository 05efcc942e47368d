import json
import sys

import psycopg
import pytest

from keepwell.worker import run_due

from support import user_says

LAST = "(SELECT max(version) FROM migrations)"


@pytest.fixture
def failures(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))

    def run():
        result = cli("doctor", "--json")
        failed = {one["name"]: one["detail"] for one in json.loads(result.out) if not one["ok"]}
        assert result.status == bool(failed)
        return failed

    return run


def test_a_sound_store_passes_and_keeps_no_trace_of_the_checks(failures, store):
    assert (failures(), store.users()) == ({}, [])


@pytest.mark.parametrize(
    ("damage", "repair", "check", "named"),
    [
        (
            "ALTER TABLE turns NO FORCE ROW LEVEL SECURITY",
            "ALTER TABLE turns FORCE ROW LEVEL SECURITY",
            "row-level security",
            "turns",
        ),
        (
            "CREATE POLICY leak ON sources FOR SELECT USING (true)",
            "DROP POLICY leak ON sources",
            "isolation",
            "sources",
        ),
        (
            "REVOKE INSERT ON turns FROM keepwell_runtime",
            "GRANT INSERT ON turns TO keepwell_runtime",
            "roles",
            "app cannot record",
        ),
        (
            f"UPDATE migrations SET version = version + 1000 WHERE version = {LAST}",
            f"UPDATE migrations SET version = version - 1000 WHERE version = {LAST}",
            "server",
            "Upgrade Keepwell",
        ),
        (
            "ALTER ROLE keepwell_app BYPASSRLS",
            "ALTER ROLE keepwell_app NOBYPASSRLS",
            "server",
            "bypass",
        ),
        (
            "ALTER ROLE keepwell_app SET log_statement = 'all'",
            "ALTER ROLE keepwell_app RESET log_statement",
            "server",
            "log_parameter_max_length",
        ),
    ],
)
def test_damage_to_the_database_is_reported(failures, server, damage, repair, check, named):
    url, options = server.owner_url(), "-c search_path=keepwell"
    with psycopg.connect(url, autocommit=True, options=options) as owner:
        owner.execute(damage)
        try:
            assert named in failures()[check]
        finally:
            owner.execute(repair)


def test_a_server_that_is_down_is_reported(failures, monkeypatch, tmp_path):
    monkeypatch.setenv("KEEPWELL_URL", f"postgresql:///app?host={tmp_path}")
    assert "unavailable" in failures()["server"]


def test_an_encoder_that_cannot_load_is_reported(failures, monkeypatch, tmp_path):
    monkeypatch.setenv("KEEPWELL_ENCODER", str(tmp_path))
    assert str(tmp_path) in str(failures())


def test_a_failing_or_idle_worker_is_reported(failures, store, mem, server, cli, monkeypatch):
    mem.session("s").append(user_says("From now on, always use pnpm."))
    with monkeypatch.context() as broken:
        broken.setenv("KEEPWELL_LLM_COMMAND", "false")
        cli("worker", "--once")
    assert "1 job failed" in failures()["worker"]
    run_due(store, retry_now=True)
    assert failures() == {}
    monkeypatch.setattr("keepwell.cli.commands.doctor._OVERDUE_SECONDS", 0)
    assert "Start `keepwell worker`" in failures()["worker"]


def test_a_hook_whose_program_has_gone_is_reported(failures, cli, tmp_path):
    assert cli("install", "claude-code").status == 0
    settings = tmp_path / "settings.json"
    settings.write_text(settings.read_text().replace(sys.prefix, "/moved"))
    assert "keepwell install" in failures()["hooks"]
