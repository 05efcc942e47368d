from datetime import UTC, datetime, timedelta

import pytest

from support import texts, user_says

LAST_YEAR = datetime.now(UTC) - timedelta(days=300)
LOOKALIKES = {
    "KW-417": ["Ticket KW-417 is about logins", "Ticket KW-471 is 417 days old"],
    "parse_user_id": ["It crashes in parse_user_id", "We parse the user id of each user"],
    "retryCount": ["The retry_count is too low", "Retry the count"],
    "session token": ["Call refreshSessionToken first", "The meeting ran long"],
    "src/api/auth.py": ["See /srv/src/api/auth.py", "See src/auth/api.py"],
    "auth_test.py": ["Open tests/unit/auth_test.py", "Test the auth in py"],
    "CAFE ZURICH": ["Meet at Café Zürich", "Meet at the coffee shop in Geneva"],
    "релизы": ["Релиз будет в пятницу", "Обед будет в полдень"],
    "发布": ["周五发布新版本", "周一开会讨论预算"],
    "OPS-12": ["部署到OPS-12环境", "OPS部署到12环境"],
    "배포": ["금요일에 배포합니다", "월요일에 회의합니다"],
}


def test_exact_words_are_found_in_any_script_case_and_spelling_of_a_name(mem):
    for number, (wanted, other) in enumerate(LOOKALIKES.values()):
        mem.session(f"s{number}").append(user_says(other, wanted, f"{other}!"))
    assert {query: mem.recall(query)[0].text for query in LOOKALIKES} == {
        query: wanted for query, (wanted, _) in LOOKALIKES.items()
    }


@pytest.mark.parametrize("role", ["user", "assistant", "tool"])
def test_a_long_turn_is_one_hit_that_shows_the_passage_that_matched(mem, role):
    filler = "The weather stayed mild and nothing much happened. " * 300
    text = f"{filler}The gate code is zanzibar. {filler}"
    mem.session("s").append([*user_says("Shut the gate"), {"role": role, "content": text}])
    first, _ = mem.recall("zanzibar")
    start, end = first.sources[0].span
    assert "zanzibar" in first.text
    assert first.text == text[start:end]
    assert len(first.text) <= 800


def test_an_answer_is_found_by_the_question_before_it(mem):
    mem.session("a").append(user_says("Lunch is at noon", "The logo is green", "Bo is away"))
    mem.session("b").append(user_says("What is your dog called?", "Biscuit, after my gran"))
    assert "Biscuit, after my gran" in texts(mem.recall("name of the dog", limit=2))


def test_words_that_stand_together_beat_the_same_words_apart(mem):
    together = "Yesterday the rate limit came up, and lunch, taxes, trains and the weather"
    apart = "Yesterday the rate came up, and lunch, taxes, trains and the weather limit"
    mem.session("a").append(user_says(together))
    mem.session("b").append(user_says(apart))
    first, second = mem.recall("rate limit")
    assert (first.text, "phrase" in first.why, "phrase" in second.why) == (together, True, False)


def test_a_turn_inherits_the_subject_of_the_turns_before_it_in_its_session(mem):
    mem.session("a").append(user_says("We got the boat out.", "It leaks at the stern."))
    mem.session("b").append(user_says("It leaks at the seams."))
    carried = {hit.text for hit in mem.recall("boat leak") if "carried_over" in hit.why}
    assert carried == {"It leaks at the stern."}


@pytest.mark.parametrize("keywords", ["invoice", "invoice printer"])
def test_keywords_give_the_turns_that_have_them_before_their_neighbours(mem, keywords):
    for number in range(4):
        asked = f"Shall I move invoice printer {number}?"
        mem.session(f"s{number}").append(
            [{"role": "assistant", "content": asked}, *user_says(f"Leave it until week {number}")]
        )
    assert [hit.role for hit in mem.recall(keywords, limit=4)] == ["assistant"] * 4


def test_the_speaker_and_the_date_in_a_query_count(mem):
    for name, day in [("Ana", "03-02"), ("Bo", "03-02"), ("Ana", "07-09"), ("Bo", "07-09")]:
        said = user_says("I went hiking", name=name, timestamp=f"2025-{day}T09:00:00Z")
        mem.session(name + day).append(said)
    assert mem.recall("Did Ana hike in March?")[0].sources[0].session_id == "Ana03-02"
    assert mem.recall("Bo's hike on 9 July 2025")[0].sources[0].session_id == "Bo07-09"


@pytest.mark.parametrize(("speaker", "asked"), [("Zoë", "Zoe"), ("Dr. Jones", "Jones")])
def test_a_speaker_is_known_without_their_accents_or_title(mem, speaker, asked):
    for name in (speaker, "Bo", "Cy"):
        mem.session(name).append(user_says("I adopted a cat", name=name))
    assert mem.recall(f"What did {asked} adopt?")[0].sources[0].speaker == speaker


def test_an_identifier_counts_among_the_many_of_a_traceback(mem):
    known = "We patched load_user_profile last spring"
    mem.session("s").append(user_says(known, "Lunch is at noon"))
    frames = "".join(f'File "mod{n}.py", line {n}, in step_{n}\n' for n in range(30))
    assert texts(mem.context(f"{frames}load_user_profile failed").hits) == [known]


def test_asking_what_the_assistant_recommended_finds_its_turn(mem):
    advice = "For a queue I would pick RabbitMQ. " + "It is mature and simple to operate. " * 9
    mem.session("s").append(
        [*user_says("I need a queue for the orders"), {"role": "assistant", "content": advice}]
    )
    assert mem.recall("which queue did you recommend?")[0].role == "assistant"


def test_a_newer_decision_beats_an_older_note_with_closer_wording(mem):
    mem.remember("Notes on which database the project could use: MySQL", valid_from=LAST_YEAR)
    decision = mem.remember("We decided on Postgres for storage", kind="decision").record
    mem.remember("We decided that the logo is green", kind="decision")
    hits = mem.recall("which database does the project use?")
    assert [hit.record.kind for hit in hits] == ["decision", "fact", "decision"]
    assert hits[0].id == decision.id
    assert sum(hits[0].why.values()) == pytest.approx(hits[0].score, abs=1e-3)


@pytest.mark.parametrize(
    ("query", "note", "decision"),
    [
        (
            "which frontend framework?",
            "The frontend framework might be Vue",
            "The frontend is in React",
        ),
        ("which session cache?", "The session cache is Memcached", "Sessions are stored in Redis"),
        (
            "webhook retry policy",
            "The webhook retry policy is three retries",
            "Webhooks get five tries",
        ),
        ("who approves the budget?", "Ines approves the budget", "The budget is approved by Omar"),
    ],
)
def test_a_decision_needs_no_word_of_change_to_overrule_a_note(mem, query, note, decision):
    mem.remember(note, valid_from=LAST_YEAR)
    mem.remember(decision, kind="decision")
    assert mem.recall(query)[0].text == decision


def test_a_hypothesis_ranks_below_a_settled_fact(mem):
    mem.remember("A missing index made the checkout queries slow")
    mem.remember("Maybe the checkout is slow because of DNS", kind="hypothesis")
    assert mem.recall("why is the checkout slow?")[0].record.kind == "fact"


@pytest.mark.parametrize(
    ("call", "weaker"),
    [
        ("propose", {}),
        ("remember", {"confidence": 0.3}),
        ("remember", {"valid_from": LAST_YEAR}),
        ("remember", {"within": ["user"]}),
    ],
)
def test_of_two_records_that_match_alike_the_better_founded_comes_first(mem, call, weaker):
    mem.remember("Rita reviews pull requests")
    getattr(mem, call)("Nina reviews pull requests", **weaker)
    assert mem.recall("who reviews pull requests?")[0].text == "Rita reviews pull requests"


@pytest.mark.parametrize("query", ["zebra", "where did we put the zebra crossing?"])
def test_a_turn_without_a_vector_is_not_taken_for_dissimilar(mem, query):
    session = mem.session("s")
    session.append(user_says("We put the kettle on first"))
    session.append(user_says("The zebra crossing is by the school"), encode=False)
    session.append(user_says("The horse came last"))
    assert "zebra" in mem.recall(query)[0].text
    assert "zebra" in mem.context(query).text


@pytest.mark.parametrize(
    ("query", "answer", "decided"),
    [
        (
            "What is the API rate limit?",
            "The API rate limit is 100 a minute",
            "write the API in Rust",
        ),
        (
            "who owns the billing service?",
            "Marta owns the billing service",
            "rewrite the billing service in Go",
        ),
        ("what is Ana's email?", "Ana's email is ana@example.com", "send email through Postmark"),
        ("who owns billing?", "Marta owns billing", "move billing to Kubernetes"),
        ("When do we release?", "We release on Tuesdays", "sign every release"),
    ],
)
def test_a_decision_on_another_point_stays_below_the_answer(mem, query, answer, decided):
    mem.remember(answer)
    mem.remember(f"We decided to {decided}", kind="decision")
    assert mem.recall(query)[0].text == answer


def test_a_decision_that_changes_an_earlier_one_comes_first(mem):
    mem.remember("We host the frontend on Netlify", kind="decision", valid_from=LAST_YEAR)
    mem.remember("We decided to move the frontend to Vercel", kind="decision")
    assert "Vercel" in mem.recall("where do we host the frontend?")[0].text


def test_what_is_said_of_a_speaker_counts_and_what_is_said_to_them_does_not(mem):
    of_bob, to_bob = "Bob works at the library", "Thanks, Bob! I work at the harbour"
    mem.session("a").append(user_says("I like pizza", "It is raining", "See you", name="Bob"))
    mem.session("b").append(user_says(of_bob, "My job is tiring", to_bob, name="Ana"))
    hits = mem.recall("What is Bob's job?")
    assert [hit.text for hit in hits if "speaker" in hit.why and "work" in hit.text] == [of_bob]
    assert of_bob in texts(hits[:2])
    assert of_bob in texts(mem.context("What is Bob's job?").hits)
    assert mem.recall("What did Ana say about Bob?")[0].text == of_bob
