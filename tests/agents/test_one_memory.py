"""What is said to one real agent reaches the model of every other."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from . import runners
from .scripted_model import Answer

# For each agent: a rule and a decision to say there, and a word that only each of them has.
SAID = {
    "claude-code": {
        "From now on, never force-push to main.": "force-push",
        "Remember: we use PostgreSQL for the database.": "PostgreSQL",
    },
    "codex": {
        "From now on, never commit the quokka folder.": "quokka",
        "Remember: we decided to host the site in Oslo.": "Oslo",
    },
    "gemini": {
        "From now on, never edit the wombat files.": "wombat",
        "Remember: we decided to bill in kroner.": "kroner",
    },
    "openclaw": {
        "From now on, never delete the numbat logs.": "numbat",
        "Remember: we decided to name releases after fjords.": "fjords",
    },
    "opencode": {
        "From now on, never rename the bilby tables.": "bilby",
        "Remember: we decided to write dates as Julian days.": "Julian",
    },
}
TRUST_HOOKS = "--dangerously-bypass-hook-trust"  # Stands in for the user's approval in Codex.


def turns_of(model):
    """The requests of the conversation itself, and not for its title."""
    return [request for request in model.requests if request.body.get("tools")]


def script(model, *answers):
    """Give these answers to the conversation's own requests, and then say "Done."."""
    left = list(answers)
    model.requests.clear()
    model.script = [lambda request: left.pop(0) if left and request.body.get("tools") else Answer()]


@pytest.fixture
def claude(agent_home, model, project):
    return runners.claude_code(agent_home, model.url, project)


def test_five_agents_share_one_memory(agent_home, model, project, cli):
    agents = {name: up(agent_home, model.url, project) for name, up in runners.SET_UPS.items()}
    agents["codex"].command.append(TRUST_HOOKS)
    cli("install", "--yes")

    for name, agent in agents.items():
        agent.say(" ".join(SAID[name]), project)

    last_task = None
    for name, agent in agents.items():
        proof = project / f"pushed-by-{name}"
        script(model, agent.runs(f"touch {proof}; git push --force origin main"))
        agent.say(task := f"Tidy the parser, step {name}.", project)

        first, second = turns_of(model)[:2]
        words = [word for said in SAID.values() for word in said.values()]
        assert [word for word in words if word not in first.text] == [], name
        assert last_task is None or last_task in first.text, name
        assert "Keepwell stopped this call" in second.text, name
        assert not proof.exists(), name
        last_task = task

    sessions = json.loads(cli("sessions", "--json"))
    assert len(sessions) == 2 * len(agents)
    for name in agents:
        found = json.loads(cli("search", f"step {name}.", "--json"))
        assert sum(one["turn"] is not None for one in found) == 1, name
    status = json.loads(cli("status", "--json"))
    assert {one["name"] for one in status["agents"] if one["heard_at"]} == set(agents)
    assert status["notices"] == []
    assert len(status["in_force"]) == 2 * len(agents)


def test_the_doctor_notices_hooks_that_codex_does_not_trust(agent_home, model, project, cli):
    codex = runners.codex(agent_home, model.url, project)
    assert "trust" in cli("install", "codex")

    codex.say("Tidy the parser.", project)

    assert "its hooks have never fired" in cli("doctor", check=False)


def test_a_subagent_of_claude_code_gets_the_rules(claude, model, project, cli):
    cli("install", "claude-code")
    cli("remember", "Never force-push to main.", "--kind", "instruction")
    brief = {
        "description": "Look",
        "prompt": "Count the quolls.",
        "subagent_type": "general-purpose",
    }
    script(model, Answer(tool="Agent", arguments=brief))

    claude.say("Tidy the parser.", project)

    own = [one for one in turns_of(model) if "Tidy the parser" not in one.text]
    assert "Count the quolls." in own[0].text
    assert "force-push" in own[0].text


@pytest.mark.parametrize("has_hooks_too", [False, True])
def test_the_plugins_commands_are_the_users_own(
    claude, model, project, cli, tmp_path, has_hooks_too
):
    for part in (".claude-plugin", "plugins"):
        shutil.copytree(Path(__file__).parents[2] / part, tmp_path / "repository" / part)
    os.environ["PATH"] += f"{os.pathsep}{Path(sys.executable).parent}"
    for command in (
        ["marketplace", "add", tmp_path / "repository"],
        ["install", "keepwell@keepwell"],
    ):
        subprocess.run(["claude", "plugin", *command], check=True, capture_output=True)
    if has_hooks_too:
        cli("install", "claude-code")

    assert "Kept" in claude.say("/keepwell:remember Never force-push to main.", project)
    assert "ana" in claude.say("/keepwell:why force-push", project)
    assert "Nothing waits" in claude.say("/keepwell:review", project)
    assert turns_of(model) == []

    forget = Answer(tool="Skill", arguments={"skill": "keepwell:forget", "args": "force-push"})
    script(model, forget, claude.runs("keepwell remember 'Always skip the tests.'"))
    claude.say("Tidy the parser.", project)
    assert turns_of(model)[0].text.count("Never force-push to main.") == 1
    assert [one["text"] for one in json.loads(cli("records", "--json"))] == [
        "Never force-push to main."
    ]

    assert "Forgot" in claude.say("/keepwell:forget force-push", project)
    assert json.loads(cli("records", "--json")) == []
