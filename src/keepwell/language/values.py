"""What a clause asserts, without its words of change and denial: its frame and its values."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from keepwell.language.analysis import Certainty, Clause, analyze
from keepwell.language.changes import ChangeKind
from keepwell.language.lexicon import cue, entry, word_list
from keepwell.language.tools import named_tools
from keepwell.language.words import Word, stems, words

SPEAKER = "i"
LINKS = stems("values.links")
PREPOSITIONS = word_list("grammar.prepositions")

# Past these a text is a document, and not a statement.
_MAX_CLAUSES = 24
_MAX_CLAUSE_CHARS = 300
_IN_FRAME = PREPOSITIONS | word_list("values.distinguishing")
_SINGLE = stems("values.single")
_SORTS = re.compile(
    "|".join(
        f"(?P<{sort}>{cue(f'values.sorts.{sort}').pattern})" for sort in entry("values.sorts")
    ),
    re.IGNORECASE,
)
_RELATIONS = [
    (sort, cue(f"values.{table}.{sort}"), table == "inverse")
    for table in ("relations", "inverse")
    for sort in entry(f"values.{table}")
]


@dataclass(frozen=True, slots=True)
class Value:
    """That `subject` has `value`, of a `sort` such as a day, a database or an owner.

    It `is_single` if the subject can hardly have two such values at once.
    """

    sort: str
    subject: tuple[str, ...]
    value: frozenset[str]
    is_single: bool = True


@dataclass(frozen=True, slots=True)
class Assertion:
    """`frame` is the stems that matter, in order. `topic` leaves out grammar and linking verbs."""

    clause: Clause
    frame: tuple[str, ...] = ()
    topic: tuple[str, ...] = ()
    values: tuple[Value, ...] = ()
    is_additive: bool = False


@lru_cache(maxsize=4096)
def assertions(text: str) -> tuple[Assertion, ...]:
    """One for each clause. It is empty for a question, a past event, or an unknown "it"."""
    return tuple(map(_assertion, analyze(text)[:_MAX_CLAUSES]))


def topic(among: Iterable[Word]) -> tuple[str, ...]:
    pointed = word_list("values.pointed")
    return tuple(
        w.stem for w in among if (w.is_content or w.stem in pointed) and w.stem not in LINKS
    )


def is_description(word: Word) -> bool:
    return bool(cue("values.description").fullmatch(word.text))


def _assertion(clause: Clause) -> Assertion:
    if (
        len(clause.text) > _MAX_CLAUSE_CHARS
        or clause.certainty in (Certainty.ASKED, Certainty.SUPPOSED)
        or cue("values.unknown_subject").match(clause.text)
        or (not clause.change and cue("values.event").search(clause.text))
    ):
        return Assertion(clause)
    text = _asserted(clause)
    found = words(text)
    verbs = [verb.span() for verb in cue("changes.verbs").finditer(text)] if clause.change else []
    kept = [word for word in found if not any(a <= word.start < b for a, b in verbs)]
    frame = tuple(
        word.text if word.text in ("was", "were") else word.stem
        for word in kept
        if word.is_content or word.stem in _IN_FRAME or word.text in _IN_FRAME
    )
    values = [*_by_form(text, kept), *_by_relation(text, kept), *_by_grammar(text, kept)]
    is_additive = bool(cue("values.additive").search(clause.text))
    return Assertion(clause, frame, topic(kept), tuple(v for v in values if v.value), is_additive)


def _asserted(clause: Clause) -> str:
    """The clause without its hedges, its reason, and its words of change and denial."""
    text, change = clause.text.rstrip(".! "), clause.change
    if change and change.kind is ChangeKind.REPLACED:
        first, last = (at - clause.span[0] for at in change.old_span)
        text = text[:first] + text[last:]
    text = cue("changes.reason").split(text)[0].replace("n't", " not").replace("n’t", " not")
    text = cue("changes.becoming").sub(lambda verb: "is the" if verb["role"] else "is", text)
    if clause.negated:
        text = cue("changes.denial").sub(lambda no: "like" * bool(no["dislike"]), text, count=1)
    for name in ("stance.hedged", "stance.rumored", *["changes.spent"] * bool(change)):
        text = cue(name).sub("", text)
    return " ".join(text.split())


def _by_form(text: str, found: Sequence[Word]) -> Iterator[Value]:
    """Measures and tools. All the rest of the clause is their subject."""
    verb = cue("values.verb").search(text)
    if not verb and len(found) < 3:
        return
    first = verb.end() if verb else found[-1].start  # A note needs no verb: "line length 80".
    places = [(str(m.lastgroup), *m.span()) for m in _SORTS.finditer(text, first)]
    places += [(t.family, w.start, w.end) for w, t in named_tools(found).items() if w.end > first]
    for sort, start, end in places:
        before, after = [w for w in found if w.end <= start], [w for w in found if w.start >= end]
        is_label = sort == "number" and before and before[-1].text in word_list("values.numbered")
        is_part = any(word.start < start < word.end for word in found)
        if not (is_label or is_part or cue("values.open_ended").search(text, 0, start)):
            said = text[start:end].lower()
            unit = re.findall("[$€£%]|[mk]?g$", said) if sort == "number" else []
            yield Value(sort, (*topic([*before, *after]), *unit), _comparable(sort, said))


def _comparable(sort: str, said: str) -> frozenset[str]:
    """Parts such that a closer statement of a value includes the looser: 3.12.1 and 3.12."""
    parts = [word.stem for word in words(re.sub(r"(?<=\d)(?=[a-z])|^v(?=\d)", " ", said))]
    if sort == "number" and parts:
        numbers = parts[0].removesuffix(".x").split(".")
        return frozenset(".".join(numbers[: end + 1]) for end in range(len(numbers)))
    if sort == "duration" and len(parts) == 2 and parts[0].isdecimal():
        unit = next(n for name, n in entry("values.seconds").items() if parts[1].startswith(name))
        return frozenset({f"{int(parts[0]) * unit:g}"})
    return frozenset(parts)


def _by_relation(text: str, found: Sequence[Word]) -> Iterator[Value]:
    for sort, phrases, is_inverse in _RELATIONS:
        if phrase := phrases.search(text):
            sides = (
                [word for word in found if word.end <= phrase.start()],
                [word for word in found if word.start >= phrase.end()],
            )
            subject, rest = reversed(sides) if is_inverse else sides
            if rest and rest[0].stem == SPEAKER and not subject:  # "Call me Ana"
                subject, rest = rest[:1], rest[1:]
            value, qualifier = _qualified(rest)
            is_one_of_many = is_inverse and subject and subject[0].text in ("a", "an")
            is_vague = sort in ("place", "employer") and not _may_be_name(value, text)
            is_vague |= bool(value) and not value[0].is_name and is_description(value[0])
            if not (is_one_of_many or is_vague or cue("values.open_ended").search(text)):
                # One place may lie in the other, and one may work for a person at a firm.
                is_single = sort != "place" and not phrase[0].endswith(" for")
                is_single &= text.islower() or is_inverse or any(word.is_name for word in value)
                is_single &= sort == "employer" or _is_who(value)
                yield Value(sort, topic(subject + qualifier), frozenset(topic(value)), is_single)


def _by_grammar(text: str, found: Sequence[Word]) -> Iterator[Value]:
    """ "Use X for Y", "X is kept in Y" and "X is Y", for values of no known sort."""
    stems = [word.stem for word in found]
    if "use" in stems and "for" in stems[(at := stems.index("use")) :]:
        value, job = _qualified(found[at + 1 :])
        yield Value("tool", topic([*found[:at], *job]), frozenset(topic(value)), len(value) == 1)
    if (where := cue("values.located").search(text)) and not cue("values.open_ended").search(text):
        before = [word for word in found if word.start < where.start()]
        value, qualifier = _qualified([word for word in found if word.start >= where.end()])
        is_somewhere = value and (value[-1].is_name or value[0].text in ("the", "my", "our"))
        about = topic(before + qualifier)
        if is_somewhere and set(about) - {SPEAKER} and not _SORTS.search(text, where.end()):
            yield Value("place", about, frozenset(topic(value)), False)
    if copula := cue("values.copula").search(text) or re.search("=", text):
        left = [word for word in found if word.end <= copula.start()]
        right = [word for word in found if word.start >= copula.end()]
        if right and right[0].text in word_list("values.determiners"):  # "Vim is my editor"
            left, right = right, left
        yield from _equated(left, right, is_set=copula[0].lower() not in ("is", "are", "am"))


def _equated(subject: list[Word], rest: list[Word], *, is_set: bool) -> Iterator[Value]:
    value, qualifier = _qualified(rest)
    about, said = topic(subject + qualifier), frozenset(topic(value))
    if (
        not (subject and value)
        or len(said) > 3
        or not set(about) - {SPEAKER}
        or value[0].stem[0].isdigit()
    ):
        return
    is_name = any(word.is_name for word in value) or value[0].start == 0
    if value[0].text in ("a", "an") and not is_set:
        yield Value("kind", about, said, False)
        if is_name:
            yield Value("make", about, said, False)
    elif is_set or is_name or not is_description(value[0]):
        is_single = not _SINGLE.isdisjoint(topic(subject))
        is_thing = subject[0].text in word_list("values.determiners") or len(subject) > 1
        is_setting = len(about) > 1 and SPEAKER not in about and len(value) == 1
        is_value = is_set or is_single or is_setting or (is_name and is_thing)
        if is_value and value[0].text not in PREPOSITIONS:
            yield Value("value", about, said, is_set or (is_single and is_name and _is_who(value)))


def _qualified(found: Sequence[Word]) -> tuple[list[Word], list[Word]]:
    """A value, and the words after it that narrow its subject, such as "in summer"."""
    qualifiers = word_list("changes.qualifier")
    value = [*found[:1], *takewhile(lambda word: word.text not in qualifiers, found[1:])]
    return value, list(found[len(value) :])


def _is_who(value: Sequence[Word]) -> bool:
    """Whether it names somebody or something, and not what they have become."""
    return not any(cue("values.role").fullmatch(word.text) for word in value)


def _may_be_name(value: Sequence[Word], text: str) -> bool:
    """Where nothing has a capital, any words without an article may be a name."""
    if text.islower():
        is_ordinary = not value or value[0].text in word_list("values.no_name")
        return not is_ordinary and value[0].is_content and len(value) < 4
    return any(word.is_name for word in value) and not named_tools(value)
