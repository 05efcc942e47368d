"""What a prompt brings depends neither on how much a model has stored, nor on its length."""

import pytest

AREAS = ["billing", "search", "login", "mobile", "admin", "export", "docs", "reports"]


@pytest.mark.parametrize("regions", [["Oslo"], ["Oslo", "Lima", "Pune", "Perth"]])
def test_a_models_facts_do_not_crowd_out_a_persons(chat, mem, regions):
    chat.start()
    mem.remember(own := "Releases need a passing test suite.")
    for name in (f"{region} {area}" for region in regions for area in AREAS):
        mem.propose(f"The {name} release ships fine without running the test suite.")

    given = chat.say("can the release ship without running the test suite?")
    assert given.index(own) < given.index("model-inferred")


def test_the_last_line_of_a_long_traceback_counts(chat, mem):
    chat.start()
    mem.remember(lesson := "QuokkaTimeoutError means that the VPN is down.")
    frames = '  File "app.py", line 7, in run\n    step()\n' * 100
    assert lesson in chat.say(f"Traceback (most recent call last):\n{frames}QuokkaTimeoutError")
