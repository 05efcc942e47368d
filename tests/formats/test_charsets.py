import json
from io import BytesIO

import pytest

from keepwell.formats.detect import read_file
from keepwell.formats.items import Problem, Remembered, Said


@pytest.fixture
def read(tmp_path):
    def events(name, content, kind):
        (tmp_path / name).write_bytes(content)
        return [e for e in read_file(BytesIO(content), tmp_path / name) if isinstance(e, kind)]

    return events


def line(text):
    return json.dumps({"role": "user", "content": text}, ensure_ascii=False) + "\n"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Don’t use “tabs” – ever"),
        ("cp1252", "It costs £5"),
        ("cp1252", "São Paulo é ótimo"),
        ("cp1252", "We meet at the “CAFÉ” on Monday"),
        ("cp1250", "Wdrażamy w każdy wtorek, gdy testy przejdą pomyślnie"),
        ("koi8-r", "Мы выпускаем релиз по вторникам"),
        ("cp1251", "Мы выпускаем релиз по вторникам"),
        ("cp1253", "Κυκλοφορούμε κάθε Τρίτη το πρωί"),
    ],
)
def test_markdown_that_windows_saved_reads_as_it_was_typed(read, encoding, text):
    [memory] = read("MEMORY.md", f"- {text}\n".encode(encoding), (Remembered, Problem))
    assert memory.text == text


def test_markdown_in_two_encodings_is_named_and_not_stored(read):
    content = "- café\n".encode() + "- привет\n".encode("cp1251")
    [problem] = read("MEMORY.md", content, (Remembered, Problem))
    assert "line 2 holds bytes that cannot be decoded" in problem.cause


@pytest.mark.parametrize("bad", [line("naïve").encode("cp1252"), line("é").encode()[:-4] + b"\n"])
def test_bad_bytes_in_one_line_garble_no_other(read, bad):
    good = line("the café — it’s good").encode()
    content = good * 50 + bad + good
    said = [turn.message["content"] for turn in read("chat.jsonl", content, Said)]
    assert said == ["the café — it’s good"] * 51
    assert [problem.place for problem in read("chat.jsonl", content, Problem)] == ["line 51"]


def test_bad_bytes_in_one_element_cost_only_that_element(read):
    content = b"[" + line("café").encode() + b"," + line("naïve").encode("cp1252") + b"]"
    assert [turn.message["content"] for turn in read("chat.json", content, Said)] == ["café"]
    assert len(read("chat.json", content, Problem)) == 1
