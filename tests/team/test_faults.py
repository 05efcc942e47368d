import json
import subprocess
import sys
from contextlib import suppress
from itertools import count

import pytest
from psycopg.conninfo import make_conninfo

import keepwell
from keepwell.db.embedded.home import Home
from keepwell.db.embedded.server import EmbeddedServer

from support import ROOT, texts, wait_until


def test_a_short_soak_with_a_kill_of_each_part_breaks_no_promise():
    command = [sys.executable, ROOT / "benchmarks/faults.py", "--operations=700", "--users=6"]
    result = subprocess.run([*command, "--kills=6", "--seed=8"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    report = json.loads(result.stdout)
    assert (len(report["kills"]), report["examples"]) == (6, {})
    assert report["writes read back"] > 50
    assert report["writes removed"] > 0


@pytest.mark.parametrize(
    ("shown", "erased", "violations"),
    [
        (["u1n1"], False, []),
        ([], True, []),
        ([], False, ["lost"]),
        (["u1n1"], True, ["came back"]),
        (["u1n1", "u1n1"], False, ["doubled"]),
        (["u1n1", "u2n1"], False, ["foreign"]),
    ],
)
def test_the_soaks_model_notices_each_broken_promise(shown, erased, violations, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from soak import journal, model

    def call(at, effect, marks):
        return journal.Call("", effect, "u1", "kite", "turns", marks, at, at + 1, journal.ANSWERED)

    calls = [call(0, "write", ["u1n1"]), call(4, "list", shown)]
    assert list(model.check(calls + [call(2, "remove", None)] * erased).violations) == violations


def test_a_read_only_server_is_unavailable_for_writes(server, api_key, mem):
    mem.remember("We use Postgres")
    url = make_conninfo(server.url(), options="-c default_transaction_read_only=on")
    with keepwell.connect(url, api_key=api_key) as standby:
        there = standby.scope(**mem.scope)
        assert texts(there.records()) == ["We use Postgres"]
        with pytest.raises(keepwell.Unavailable, match="read-only"):
            there.remember("We release on Tuesdays")


@pytest.fixture
def small_volume(homes):
    volume = homes / "volume"
    volume.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=120m,mode=711", "tmpfs", volume]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this account cannot mount a tmpfs")
    yield volume
    EmbeddedServer(Home(volume / "home")).stop()
    subprocess.run(["umount", "--lazy", volume], check=True)


def test_a_full_disk_is_unavailable_until_there_is_room_again(small_volume):
    with keepwell.connect(home=small_volume / "home") as store:
        session, stored = store.scope(user="ana").session("s"), []

        def append(text):
            session.append([{"role": "tool", "content": text, "id": text[:20]}])
            stored.append(text)
            return True

        append("before")
        with suppress(OSError), (small_volume / "ballast").open("wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(2**20))
        with pytest.raises(keepwell.Unavailable):
            all(append(f"{number} " + "word " * 300) for number in count())
        (small_volume / "ballast").unlink()

        def recovers():
            with suppress(keepwell.Unavailable):
                return append("after")

        wait_until(recovers)
        assert texts(session.turns()) == stored
