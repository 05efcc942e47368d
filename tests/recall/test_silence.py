import pytest

from support import texts, user_says

ASKED_IN_OTHER_LANGUAGES = {
    "где я живу?": "Я живу в Казани",
    "на что у меня аллергия?": "У меня аллергия на орехи",
    "什么时候发布？": "周五发布新版本",
    "我的猫叫什么名字": "我的猫叫小白",
    "どこに住んでいますか": "私は東京に住んでいます",
    "언제 배포해요?": "금요일에 배포합니다",
    "¿cómo se llama mi perro?": "Mi perro se llama Toby",
}
UNRELATED_TO_THOSE = [
    "что у нас на обед?", "我的代码有什么问题", "これは何ですか", "이 함수를 수정합니다",
    "escribe un poema sobre el mar", "write a haiku", "translate this into Russian",
]  # fmt: skip


def test_nothing_relevant_gives_nothing(mem):
    mem.remember("We use Postgres as the database")
    context = mem.context("rename this variable")
    assert (context.text, context.tokens, context.hits) == ("", 0, [])


@pytest.mark.parametrize(
    "prompt", ["ok", "Thanks, go ahead!", "rename this variable", "👍", "what do you think?"]
)
def test_small_talk_brings_nothing_even_if_it_was_said_before(mem, prompt):
    mem.session("s").append(
        user_says(prompt, "I think so", "I renamed the variable in the parser yesterday")
    )
    mem.remember("The staging server is in Frankfurt")
    assert mem.context(prompt).text == ""


def test_context_finds_a_paraphrase_with_no_shared_word(mem):
    mem.remember("The staging server is in Frankfurt")
    mem.remember("I am allergic to peanuts")
    assert texts(mem.context("which foods must be avoided?").hits) == ["I am allergic to peanuts"]


@pytest.mark.parametrize(
    ("prompt", "remembered"),
    [
        ("write a poem, e.g. a haiku", "We cache with e.g. Redis"),
        ("gracias", "Mi perro se llama Toby"),
        ("хорошо", "Я люблю чай"),
        ("好的", "我住在上海"),
    ],
)
def test_an_abbreviation_or_a_foreign_ok_bears_on_nothing(mem, prompt, remembered):
    mem.remember(remembered)
    assert mem.context(prompt).hits == []


def test_a_chinese_word_that_two_records_share_still_counts(mem):
    mem.remember("我住在上海")
    mem.remember("我妈妈住在北京")
    assert "上海" in mem.context("我住在哪里").text


def test_a_shared_language_or_its_grammar_is_no_shared_subject(mem):
    for statement in ASKED_IN_OTHER_LANGUAGES.values():
        mem.remember(statement)
    prompts = [*ASKED_IN_OTHER_LANGUAGES, *UNRELATED_TO_THOSE]
    shown = {prompt: texts(hits) for prompt in prompts if (hits := mem.context(prompt).hits)}
    assert shown == {prompt: [answer] for prompt, answer in ASKED_IN_OTHER_LANGUAGES.items()}


@pytest.mark.parametrize(
    ("prompt", "said"),
    [
        ("Where do I work?", "I work at Acme"),
        ("when do I work?", "I work nights"),
        ("who am I?", "My name is Ana"),
        ("what about Go?", "The backend is written in Go"),
    ],
)
def test_a_question_made_of_the_words_of_small_talk_is_still_answered(mem, prompt, said):
    mem.session("s").append(user_says(said))
    assert texts(mem.context(prompt).hits) == [said]


@pytest.mark.parametrize(
    ("number", "is_exact"), [("4821", True), ("5000", False), ("250ms", False)]
)
def test_a_ticket_number_names_a_memory_and_an_amount_does_not(mem, number, is_exact):
    mem.remember(f"The login bug has something to do with {number}")
    prompt = f"write a long poem on whales and the open sea, with a line about {number}"
    assert ("exact" in mem.recall(prompt)[0].why) is is_exact
