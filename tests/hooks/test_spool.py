import json
import os

from keepwell.agents.hook import spool
from keepwell.agents.hook.paths import hooks_folder
from keepwell.db.embedded.companions import stop_companions
from keepwell.db.embedded.home import Home

from support import texts

SECRET = "Hv3kQp7Ns2Wd"
PROMPT = f"Deploy it with DB_PASSWORD={SECRET}"


def spooled(home):
    return "".join(path.read_text() for path in (home / "hooks/spool").glob("*.json"))


def leave(chat, **fields):
    """Spool a prompt, as a hook does that gets no answer."""
    request = {
        "payload": json.loads(chat.payload("UserPromptSubmit", prompt=PROMPT)),
        "at": 1_700_000_000,
        "deadline": 1_700_000_001,
        "user": "ana",
        "url": None,
        "api_key": chat.settings["KEEPWELL_API_KEY"],
        "temporary": False,
    }
    spool.leave(hooks_folder(chat.settings["KEEPWELL_HOME"]), {**request, **fields})


def test_a_spooled_secret_is_masked_while_the_store_is_down(new_chat, homes, eventually):
    home = homes / "down"
    chat = new_chat(KEEPWELL_HOME=home, KEEPWELL_URL=f"postgresql:///keepwell?host={homes}")
    try:
        assert "no memory" in chat.hook("UserPromptSubmit", prompt=PROMPT)["systemMessage"]
        eventually(lambda: SECRET not in spooled(home))
        assert "Deploy it" in spooled(home)
    finally:
        stop_companions(Home(home))


def test_a_masked_prompt_is_still_matched_with_its_line(chat, mem, shared_home, eventually):
    leave(chat)
    chat.start()
    eventually(lambda: mem.session(chat.id).turns())
    chat.write("user", PROMPT)
    chat.write("assistant", "Deployed.")
    chat.hook("Stop")
    assert texts(mem.session(chat.id).turns())[1:] == ["Deployed."]


def test_capture_does_not_catch_up_on_what_was_said_before_an_erasure(chat, store, mem):
    chat.write("user", "My diagnosis is private.")
    store.erase(user="ana")
    chat.say("We release on Tuesdays.")
    assert texts(mem.session(chat.id).turns()) == ["We release on Tuesdays.", "Done."]


def test_a_temporary_prompt_is_never_spooled(new_chat, tmp_path):
    chat = new_chat(KEEPWELL_HOME=tmp_path)
    leave(chat, temporary=True)
    assert chat.id in spooled(tmp_path)
    assert "Deploy" not in spooled(tmp_path)


def test_what_a_killed_hook_half_wrote_is_removed(tmp_path):
    (tmp_path / "spool").mkdir()
    old, fresh = tmp_path / "spool/a.1.new", tmp_path / "spool/b.2.new"
    for draft in (old, fresh):
        draft.write_text(PROMPT)
    os.utime(old, (0, 0))
    spool.sweep(tmp_path / "spool")
    assert (old.exists(), fresh.exists()) == (False, True)
