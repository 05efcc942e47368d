import json
import os
import re
import sys
import time

import psycopg
import pytest

from keepwell import Memory
from keepwell.agents.capture.watcher import TranscriptWatcher
from keepwell.agents.hook.spool import store_name
from keepwell.db import migrate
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
            "migrations",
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


def test_a_store_that_lacks_a_migration_is_reported(failures, server, monkeypatch):
    monkeypatch.setenv("KEEPWELL_URL", server.url())
    shipped = migrate.shipped_migrations()
    monkeypatch.setattr(migrate, "shipped_migrations", lambda: {**shipped, 9000: shipped[1]})
    assert "keepwell db init" in failures()["migrations"]


def test_a_server_that_is_down_is_reported(failures, monkeypatch, tmp_path):
    monkeypatch.setenv("KEEPWELL_URL", f"postgresql:///app?host={tmp_path}")
    assert "unavailable" in failures()["server"]


def test_an_encoder_that_cannot_load_is_reported(failures, monkeypatch, tmp_path):
    monkeypatch.setenv("KEEPWELL_ENCODER", str(tmp_path))
    assert str(tmp_path) in str(failures())


def test_a_failing_worker_is_reported(failures, store, mem, cli, monkeypatch):
    mem.session("s").append(user_says("From now on, always use pnpm."))
    with monkeypatch.context() as broken:
        broken.setenv("KEEPWELL_LLM_COMMAND", "false")
        cli("worker", "--once")
    assert "1 job failed" in failures()["worker"]
    run_due(store, retry_now=True)
    assert failures() == {}


@pytest.fixture
def let_pass(server, store):
    """Makes it as if the tenant's users and jobs were that much older."""

    def shift(interval):
        with psycopg.connect(server.owner_url()) as owner:
            for table, column in (("scopes", "opened_at"), ("job_states", "succeeded_at")):
                owner.execute(
                    f"UPDATE keepwell.{table} SET {column} = {column} - %s::interval"
                    " WHERE tenant_id = %s",
                    [interval, store.whoami().tenant],
                )

    return shift


def test_a_home_needs_its_jobs_only_when_turns_wait_for_them(failures, let_pass, store, mem):
    mem.remember("We use Postgres")
    let_pass("3 days")
    assert failures() == {}
    mem.session("s").append(user_says("From now on, always use pnpm."))
    assert re.search("never run.* 1 user .*worker --once", failures()["worker"])
    run_due(store)
    let_pass("3 days")
    assert failures() == {}


def test_a_teams_server_needs_a_worker(failures, let_pass, store, mem, server, monkeypatch):
    monkeypatch.setenv("KEEPWELL_URL", server.url())
    mem.remember("We use Postgres")
    assert failures() == {}
    let_pass("2 hours")
    assert re.search("never run.* 1 user. Start `keepwell worker`", failures()["worker"])
    run_due(store)
    let_pass("1 day")
    assert failures() == {}
    let_pass("2 days")
    assert "last ran 72 hours ago" in failures()["worker"]


@pytest.mark.parametrize(
    ("product", "setting", "transcript"),
    [
        ("codex", "CODEX_HOME", "sessions/rollout-a.jsonl"),
        ("openclaw", "OPENCLAW_STATE_DIR", "agents/main/sessions/a.jsonl"),
    ],
)
def test_an_agent_that_is_not_being_followed_is_reported(
    failures, cli, store, server, homes, tmp_path, monkeypatch, product, setting, transcript
):
    monkeypatch.setenv("KEEPWELL_URL", server.url())
    monkeypatch.setenv("KEEPWELL_HOME", str(homes))
    monkeypatch.setenv(setting, str(tmp_path))
    monkeypatch.delenv("OPENCLAW_CONFIG_PATH", raising=False)
    # The service never starts.
    monkeypatch.setattr("keepwell.agents.install.steps.relaunch", lambda home: False)
    path = tmp_path / transcript
    path.parent.mkdir(parents=True)
    path.write_text("{}\n")
    assert cli("install", product, "--read-history").status == 0
    assert failures() == {}

    os.utime(path, (time.time(),) * 2)
    monkeypatch.setattr("keepwell.agents.health._STUCK_SECONDS", 0)
    assert re.search(f"1 conversation overdue.*install {product}", failures()["following"])
    name = store_name(server.url(), os.environ["KEEPWELL_API_KEY"])
    TranscriptWatcher(store, name, homes / "hooks", Memory.consolidate).poll()
    assert failures().keys() == {"hooks"}
    assert "hooks have never fired" in failures()["hooks"]

    monkeypatch.setenv(setting, str(tmp_path / "moved"))
    assert re.search(f"moved.* not followed.*install {product}", failures()["following"])
    (homes / f"hooks/followed/{product}.json").write_text("{")
    assert f"uninstall {product}" in failures()["following"]
    assert cli("uninstall", product).status == 0
    assert failures() == {}


def test_a_hook_whose_program_has_gone_is_reported(failures, cli, tmp_path):
    assert cli("install", "claude-code").status == 0
    settings = tmp_path / "settings.json"
    settings.write_text(settings.read_text().replace(sys.prefix, "/moved"))
    assert "keepwell install" in failures()["hooks"]
