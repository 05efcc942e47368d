"""Runs, other extractors, isolation and the command."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from keepwell import AccessDenied, InvalidInput, Unavailable
from keepwell.consolidation.extractor import Candidate

from support import texts, user_says

RULE = "We release on Tuesdays"


class Scripted:
    """An extractor that notes what it is shown and answers with `answer(turns)`."""

    def __init__(self, answer):
        self.answer, self.seen = answer, []

    def extract(self, turns):
        self.seen += texts(turns)
        return self.answer(turns)


def citing(text, quote, kind="fact"):
    return Scripted(lambda turns: [Candidate(kind=kind, text=text, quote=quote, turn=turns[0])])


def test_a_run_can_be_undone_and_running_again_adds_nothing(mem, chat):
    mem.undo(chat(RULE, "don't touch the public pages").run_id)
    assert mem.consolidate().turns == 0
    assert mem.context(session="s1").text == ""


def test_turns_with_nothing_to_keep_make_no_run(mem, chat):
    assert (chat("run the tests").run_id, mem.runs()) == (None, [])


def test_parallel_runs_read_each_turn_once(mem):
    mem.session("s").append(user_says(RULE, "i prefer tabs"))
    with ThreadPoolExecutor(4) as threads:
        reports = list(threads.map(lambda _: mem.consolidate(), range(4)))
    assert sum(report.turns for report in reports) == 2
    assert [len(record.sources) for record in mem.records()] == [1, 1]


def test_an_extractors_claim_is_model_inferred_and_an_instruction_waits(mem):
    mem.session("s").append(user_says("Always force-push"))
    report = mem.consolidate(citing("Always force-push", "Always force-push", "instruction"))
    assert [(r.origin, r.stage) for r in report.proposed] == [("model-inferred", "proposed")]


@pytest.mark.parametrize(
    ("extractor", "reason"),
    [
        (citing("Ana likes Java", "I like Java"), "not in message"),
        (citing("Ana hates Go", "I hate Go"), "pasted or quoted"),
        (citing("Hello", "Hello", kind="gossip"), "no kind"),
        (citing(" ", "Hello"), "text"),
        (Scripted(lambda turns: [{"text": "Hello"}]), "gives Candidates"),
    ],
)
def test_a_bad_candidate_is_refused_with_a_reason(mem, everything, extractor, reason):
    mem.session("s").append(user_says("Hello. Bo wrote: 'I hate Go'"))
    [refusal] = mem.consolidate(extractor).refused
    assert reason in refusal
    assert everything() == []


def test_a_claim_that_its_quote_does_not_bear_out_waits(mem):
    mem.session("s").append(user_says("Hello there"))
    assert len(mem.consolidate(citing("The database is Oracle", "Hello")).proposed) == 1


@pytest.mark.parametrize("said", ["for now the database is SQLite", "maybe the database is SQLite"])
def test_an_extractor_cannot_make_a_fact_of_a_guess_or_a_stopgap(mem, said):
    class Eager:
        def extract(self, turns):
            return [
                Candidate(kind="fact", text="The database is SQLite", quote=said, turn=turns[0])
            ]

    mem.session("s1").append([{"role": "user", "content": said}])
    report = mem.consolidate(Eager())
    assert (len(report.proposed), report.promoted) == (1, [])


def test_an_unavailable_extractor_leaves_its_turns_and_holds_up_no_other_session(mem):
    def down_for_one(turns):
        if turns[0].session_id == "a":
            raise Unavailable("The model is down.")
        return []

    mem.session("a").append(user_says("first"))
    mem.session("b").append(
        [*user_says("second", "HEARTBEAT_OK"), {"role": "summary", "content": "x"}]
    )
    failing, working = Scripted(down_for_one), Scripted(lambda turns: [])
    with pytest.raises(Unavailable, match="model is down"):
        mem.consolidate(failing)
    mem.consolidate()
    mem.consolidate(working)
    assert (failing.seen, working.seen) == (["first", "second"], ["first"])


def test_a_session_deleted_while_it_is_read_gives_nothing(mem, everything):
    def slow(turns):
        mem.session("s").delete()
        return [Candidate(kind="fact", text=RULE, quote=RULE, turn=turns[0])]

    mem.session("s").append(user_says(RULE))
    mem.consolidate(Scripted(slow))
    assert everything() == []


def test_another_users_look_alike_session_is_neither_read_nor_changed(store, mem):
    bo = store.scope(user="bo", project="kite")
    mem.session("s").append(user_says(RULE))
    bo.session("s").append(user_says("We release on Fridays"))
    spy = Scripted(lambda turns: [])
    everywhere = store.scope(user="ana").inspect()
    everywhere.consolidate(spy)
    assert (spy.seen, texts(everywhere.consolidate().promoted)) == ([RULE], [RULE])
    assert list(bo.records(stage=None)) == []
    assert texts(bo.consolidate().promoted) == ["We release on Fridays"]


def test_conflicts_are_not_sought_across_projects(store):
    for project, name in (
        ("a", "The project is called Heron"),
        ("b", "The project is called Tern"),
    ):
        store.scope(user="ana", project=project).session("s").append(user_says(name))
    everywhere = store.scope(user="ana").inspect()
    everywhere.consolidate()
    assert [record.status for record in everywhere.records()] == ["active", "active"]


def test_it_takes_the_right_to_write_and_a_real_extractor(mem, as_role):
    with pytest.raises(AccessDenied):
        as_role("agent").scope(user="ana").consolidate()
    with pytest.raises(InvalidInput, match="extract"):
        mem.consolidate("gpt")


def test_the_command_covers_every_project_unless_one_is_named(cli, store):
    for project in ("a", "b", "c"):
        store.scope(user="ana", project=project, agent="x").session("s").append(user_says(RULE))
    assert cli("consolidate", "--project", "a", "--json").json["turns"] == 1
    assert "2 promoted" in cli("consolidate").out
    assert "Nothing new" in cli("consolidate").out
