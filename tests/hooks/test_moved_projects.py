"""A repository keeps its memory when its name changes, and no other repository gets it."""

import shutil
import subprocess

import pytest

from keepwell.agents.install.steps import managed_files

from support import texts

RULE = "Never force-push to main."


def add_remote(folder, name="origin", owner="ana", verb="add"):
    remote = f"git@example.test:{owner}/kite.git"
    subprocess.run(["git", "-C", folder, "remote", verb, name, remote], check=True)
    return folder


def move(folder):
    return folder.rename(folder.with_name("heron"))


@pytest.fixture
def cli_in(cli, monkeypatch):
    def run(folder, *arguments):
        monkeypatch.chdir(folder)
        return cli(*arguments)

    return run


@pytest.fixture(autouse=True)
def _rule(cli_in, project):
    cli_in(project, "remember", RULE, "--kind", "instruction")


@pytest.mark.parametrize("change", [add_remote, move])
def test_the_next_conversation_has_the_rules_and_the_user_is_told(new_chat, project, change):
    opening = new_chat(folder=change(project)).hook("SessionStart", source="startup")
    assert RULE in opening["additionalContext"]
    assert "Its memory came along" in opening["systemMessage"]


def test_commands_follow_a_project_through_each_change(cli_in, project):
    for change in (move, add_remote):
        project = change(project)
        result = cli_in(project, "recall", "force-push")
        assert (RULE in result.out, "came along" in result.err) == (True, True)
    assert cli_in(project, "recall", "force-push").err == ""


def test_neither_a_copy_nor_a_new_repository_in_the_old_place_gets_it(cli_in, project):
    copy = shutil.copytree(project, project.with_name("copy"))
    assert cli_in(copy, "recall", "force-push", "--json").json == []

    assert RULE in cli_in(move(project), "recall", "force-push").out
    subprocess.run(["git", "init", "-q", project], check=True)
    assert cli_in(project, "recall", "force-push", "--json").json == []


@pytest.mark.parametrize("change", [add_remote, move])
def test_an_excluded_project_stays_excluded(cli_in, project, change):
    cli_in(project, "capture", "exclude")
    assert cli_in(change(project), "status", "--json").json["capture"] == "off in this project"


def test_a_second_remote_changes_nothing_and_a_changed_one_is_told(cli_in, project):
    cli_in(add_remote(project, "upstream", "acme"), "recall", "force-push")
    result = cli_in(add_remote(project), "recall", "force-push")
    assert (RULE in result.out, result.err) == (True, "")

    told = cli_in(add_remote(project, "upstream", "bo", "set-url"), "recall", "force-push").err
    assert "merge example.test/acme/kite example.test/ana/kite" in " ".join(told.split())


def test_a_renamed_folder_without_git_is_told_how_to_get_its_memory(cli_in, tmp_path):
    (plain := tmp_path / "plain").mkdir()
    cli_in(plain, "remember", RULE, "--kind", "instruction")
    moved = move(plain)

    told = cli_in(moved, "recall", "force-push").err
    assert f"`keepwell project merge {plain} {moved}`" in " ".join(told.split())
    cli_in(moved, "project", "merge", plain, moved, "--yes")
    assert RULE in cli_in(moved, "recall", "force-push").out


@pytest.mark.parametrize("has_remote", [False, True])
def test_a_managed_file_that_moved_is_kept_current_and_reached_by_erasure(
    cli_in, project, store, has_remote
):
    if has_remote:
        add_remote(project)
    cli_in(project, "memory-md", "AGENTS.md")
    moved = move(project)
    managed_files().refresh(store)

    cli_in(moved, "remember", "Never edit generated files.", "--kind", "instruction")
    managed_files().refresh(store)
    assert "generated files" in (moved / "AGENTS.md").read_text()
    store.erase(user="ana")
    assert "Never" not in (moved / "AGENTS.md").read_text()


def test_a_key_that_may_not_merge_names_the_command(cli_in, project, store, mem, monkeypatch):
    monkeypatch.setenv("KEEPWELL_API_KEY", store.keys.create("app").api_key)
    assert "keepwell project merge" in cli_in(add_remote(project), "recall", "force-push").err
    assert texts(mem.records()) == [RULE]
