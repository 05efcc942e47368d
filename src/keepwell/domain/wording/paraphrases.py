"""Putting a line in the few wordings that the other rules read."""

from keepwell.domain.wording.words import pattern

# Chat is typed without apostrophes, and with a space before a comma.
_TYPING = {
    r"[`\"“”*]": "",
    r"’": "'",
    r" (?=[,.!?](?: |$))": "",
    r"(?<=\bi) (?=(?:m|ve|ll|d)\b)|(?<=\bwe) (?=(?:re|ve|ll)\b)|(?<=[a-z]n) (?=t\b)": "'",
    r"(?<=[a-z]{2}) (?=(?-i:s) [a-z])": "'",
    r"\bthe user's\b|^user's\b": "my",
    r"^(?:the )?user is\b|\bi'?m\b": "I am",
    r"^the user\b|^user(?= [a-z]+s\b)": "I",
    r"'re\b": " are",
    r"'ve\b|(?<=^i)ve\b": " have",
    r"'ll\b": " will",
    r"(?<=\bmy name)'?s\b|(?<=\bit)'s(?= my\b)": " is",
    r"\bcan(?:'t|not)\b": "can not",
    r"\bwon't\b": "will not",
    r"n't\b|(?<=\bdo)nt\b": " not",
}
_OPPOSITES = {
    r"\b(?:hate|dislike)s?\b": "not like",
    r"\b(?:disabled|(?<=is )off|turned off)\b": "not enabled",
    r"\b(?:turned on|(?<=is )on(?=\.?$| by default))\b": "enabled",
    r"^disable\b": "not enable",
    r"^avoid(?: using)?\b": "not use",
    r"\b(?:forbidden|prohibited|disallowed)\b": "not allowed",
    r"(?<=is )optional\b|(?<=are )optional\b": "not required",
}
_NUMBER = r"(?:\d+|[a-z]+teen|[a-z]+ty(?:[ -][a-z]+)?)"
_OF_AGE = r"(?:[ -]years?[ -]old[a-z ]{0,30}?,? (?=i (?!was|had|\w+ed\b))|,? (?=i still))"
_FOND_OF = r"(?:like|love|enjoy|eat|wear|listen to)(?: eating| wearing| listening to)?"
_AND_IT_IS = r"(?:[,.]|,? and|,? because) (?:it|that|which|they|he|she) (?:is|are)"
_SAME_MEANING = {
    r"\b(?:might|may|could) be\b|\b(?:seems?|appears?) to be\b": "is",
    r"\b(?:is|are) (?:configured|defined|set|fixed|locked|capped) (?:as|at)\b": "is set to",
    r"\btimes? out (?:after|at|in)\b": "timeout is",
    r"(?<=\b(?:is|to) )an?(?= (?:second|minute|hour|day|week|month|year)\b)": "1",
    r"(?<=[a-z]ty) - (?=[a-z])": "-",
    r"\b(?:a|one) hundred\b(?! and| thousand)": "100",
    r"(?<=\bin )(st|ft|mt)\.": r"\1",
    r"^it(?: is|'s)(?= my \S+ birthday)": "today is",
    r"\bwith no\b": "without",
    r"^(today|tomorrow|(?:this|next|last) \w+),? (i (?:turn|will be|moved)[^,.;]*)": r"\2 \1",
    r"\bbased out of\b": "based in",
    r"\b(?:close to(?! \d)|not far from|just (?:north|south|east|west) of)\b": "near",
    r"^(?:my \w+(?: \w+)? and i|me and my \w+)(?= (?:\w+ )?(?:live|reside|moved|living)\b)": "I",
    r"^(?:hi|hello|hey)(?: there)?[,!]? I am (?=(?-i:[A-Z][a-z]+)[.!]?$)": "my name is ",
    rf"\bI am not (?:even |yet |quite )+(?={_NUMBER}\b)": "I am under ",
    # "At 70, I still ski" gives an age. "At 7, I started" and "At 9 I start work" do not.
    rf"^(?:at|as an?|being) (?:the age of |age )?({_NUMBER}){_OF_AGE}": r"I am \1 years old. ",
    rf"\b({_FOND_OF} ([\w -]{{1,40}}?)){_AND_IT_IS} (?=my fav)": r"\1. \2 is ",
}
_REWRITES = [(pattern(old), new) for old, new in (_TYPING | _OPPOSITES | _SAME_MEANING).items()]


def plainly(line: str) -> str:
    for old, new in _REWRITES:
        line = old.sub(new, line)
    return line
