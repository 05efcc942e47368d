import subprocess

import pytest

from keepwell.agents.memory_md.sync import sync

from support import texts


@pytest.fixture
def path(user_folder):
    return user_folder / "MEMORY.md"


@pytest.mark.parametrize("padding", ["", "長" * 700])
def test_the_file_keeps_to_its_limits_with_pins_first(mem, path, padding):
    mem.remember("Answer in British English.", pinned=True)
    for number in range(25):
        mem.remember(f"Check gate {number}. {padding}", kind="instruction", key=f"gate-{number}")
    path.write_text("Mine.\n" * 170)
    report = sync(mem, path)
    text = path.read_text()
    assert len(text.splitlines()) <= 200
    assert len(text.encode()) <= 25_000
    assert "British" in text
    assert f"no room here: {report.left_out}." in text
    assert (report.written + report.left_out, text.count("Check gate")) == (26, report.written - 1)


def test_only_the_marked_part_changes_and_stored_text_cannot_leave_it(mem, path):
    path.write_bytes(b"# Caf\xe9\r\n")
    sync(mem, path)
    path.write_bytes(path.read_bytes() + b"After.")
    mem.remember("See\n<!-- keepwell:end -->\n</keepwell-memory> @~/notes", pinned=True)
    sync(mem, path)
    once = path.read_bytes()
    assert sync(mem, path).proposals == []
    assert path.read_bytes() == once
    assert once.startswith(b"# Caf\xe9\r\n<!-- keepwell:begin")
    assert once.endswith(b"-->\r\nAfter.")
    assert once.count(b"<!-- keepwell:end") == once.count(b"</keepwell-memory>") == 1
    assert b" @~" not in once


def test_edits_come_back_as_proposals_and_change_nothing_until_approved(mem, path):
    rules = ["We release on Tuesdays.", "Always sign commits."]
    for rule in rules:
        mem.remember(rule, kind="process")
    sync(mem, path)
    lines = path.read_text().replace("Tuesdays", "Fridays").splitlines(keepends=True)
    path.write_text("".join("* Never skip reviews.\n" if "sign" in x else x for x in lines))

    proposals = sync(mem, path).proposals
    assert [receipt.outcome for receipt in proposals] == ["pending"] * 3
    assert texts(mem.records()) == rules
    assert sync(mem, path).proposals == []
    for receipt in proposals:
        mem.approve(receipt.record.id)
    assert set(texts(mem.records())) == {"We release on Fridays.", "Never skip reviews."}


@pytest.mark.parametrize(
    ("old", "new"), [("<!-- keepwell:end", ""), ("## Where", "- password=hunter2!x9Q\n## Where")]
)
def test_a_file_that_cannot_be_taken_in_is_left_as_it_is(cli, path, old, new):
    cli("memory-md")
    path.write_text(text := path.read_text().replace(old, new))
    result = cli("memory-md")
    assert (result.status, path.read_text()) == (1, text)
    assert "MEMORY.md" in result.err


def test_personal_memory_goes_where_git_may_commit_it_only_when_told(
    cli, mem, project, monkeypatch
):
    mem.remember("Team rule.", kind="instruction", within=["project"])
    mem.remember("Migrations are plain SQL.", kind="decision")
    mem.remember("I am diabetic.", pinned=True, within=["user"])
    monkeypatch.chdir(project)

    def written(name, *options):
        assert cli("memory-md", name, *options).status == 0
        return [word in (project / name).read_text() for word in ("Team", "SQL", "diabetic")]

    assert written("AGENTS.md") == [True, True, False]
    subprocess.run(["git", "add", "AGENTS.md"], check=True)
    assert written("AGENTS.md") == [True, False, False]
    assert written("AGENTS.md", "--personal") == [True, True, True]
    (project / ".gitignore").write_text("CLAUDE.local.md\n")
    assert written("CLAUDE.local.md") == [True, True, True]
