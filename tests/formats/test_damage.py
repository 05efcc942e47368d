import json
from io import BytesIO
from pathlib import Path

import pytest

from keepwell.formats.detect import read_file
from keepwell.formats.items import Problem, Remembered, Said

ROWS = {"count": 3, "results": [{"memory": text} for text in ("tea", "Oslo", "pnpm")]}


def events(kind, content):
    found = read_file(BytesIO(content.encode()), Path("export.json"))
    return [event for event in found if isinstance(event, kind)]


def letta(role, text):
    return {"agents": [{"messages": [{"role": role, "content": text}]}], "blocks": []}


def chatgpt(role, text):
    content = {"content_type": "Text", "parts": [text]}
    return {"mapping": {"a": {"message": {"author": {"role": role}, "content": content}}}}


@pytest.mark.parametrize("indent", [None, 2])
def test_a_broken_row_of_a_mem0_export_costs_only_itself(indent):
    content = json.dumps(ROWS, indent=indent).replace('"Oslo"', "Oslo")
    assert [row.text for row in events(Remembered, content)] == ["tea", "pnpm"]
    assert len(events(Problem, content)) == 1


@pytest.mark.parametrize("indent", [None, 2])
def test_a_cut_off_mem0_export_keeps_its_whole_rows(indent):
    content = json.dumps(ROWS, indent=indent).partition("pm")[0]
    assert [row.text for row in events(Remembered, content)] == ["tea", "Oslo"]
    assert ["cut off" in problem.cause for problem in events(Problem, content)] == [True]


def test_the_line_of_a_fault_inside_one_document_is_named():
    content = json.dumps(letta("user", "hello"), indent=2).replace('"hello"', "hello")
    [problem] = events(Problem, content)
    assert "in line 7" in problem.cause


@pytest.mark.parametrize("export", [letta, chatgpt])
@pytest.mark.parametrize(("role", "text"), [("User", "hello"), ("user", '{"type": "module"}')])
def test_a_users_words_survive_a_capital_role_and_looking_like_json(export, role, text):
    [turn] = events(Said, json.dumps(export(role, text)))
    assert (turn.message["role"], turn.message["content"]) == ("user", text)
