"""A context comes in named parts, and says so when standing instructions do not fit."""

from support import user_says


def test_the_sections_make_up_the_text(mem):
    pin = mem.remember("The product is called Kite", pinned=True).record
    mem.remember("Always answer briefly", kind="instruction")
    mem.remember("We release on Tuesdays")
    mem.session("s").append(user_says("Hello"))

    context = mem.context("when do we release?")

    assert [section.name for section in context.sections] == ["pins", "instructions", "records"]
    assert context.sections[0].items[0].id == pin.id
    lines = [
        line for one in context.sections for line in (one.heading, *(i.text for i in one.items))
    ]
    assert context.text.splitlines()[1:-1] == lines


def test_a_rule_that_has_no_room_comes_with_a_prompt_that_it_bears_on(mem):
    rule = mem.remember("Never run migrations against production.", kind="instruction").record
    assert mem.context("hello", budget=200).notices == ()
    for n in range(14):
        mem.remember(f"Always run the lint{n} check before editing m{n * 7}", kind="instruction")

    quiet = mem.context(budget=200)
    asked = mem.context("run the migrations on production", budget=200)

    assert rule.id in [one.id for one in quiet.left_out]
    assert len(quiet.left_out) + len(quiet.sections[0].items) == 15
    assert "more standing instructions than fit" in quiet.notices[0]
    assert asked.sections[0] == quiet.sections[0]
    assert (asked.sections[1].name, asked.sections[1].items[0].id) == (
        "relevant_instructions",
        rule.id,
    )
    assert rule.id not in [one.id for one in asked.left_out]
