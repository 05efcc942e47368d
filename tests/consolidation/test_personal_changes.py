import pytest

from support import texts, user_says


@pytest.mark.parametrize("habit", ["live in Graz", "work at Acme", "like oat milk"])
@pytest.mark.parametrize("denial", ["no longer", "don't", "do not"])
def test_a_denial_ends_a_personal_fact_in_every_project(store, mem, habit, denial):
    for session, said in enumerate([f"I {habit}.", f"I {denial} {habit}."]):
        mem.session(str(session)).append(user_says(f"Remember: {said}"))
        mem.consolidate()
    assert texts(store.scope(user="ana", project="other").records()) == [said]
