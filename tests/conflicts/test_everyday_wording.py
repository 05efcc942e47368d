"""Each way of saying a thing meets the plain way. The sentences are model-labelled."""

import pytest

from keepwell.domain.wording.comparison import compare
from keepwell.domain.wording.reading import topics

# For each plain statement: those that give another value, then those that can hold beside it.
WORDINGS = {
    "I am 33 years old": (
        """i m 47 . | im fifty two years old | I'm a 19-year-old student | i am 8 and a half
        | i turn 40 next week . | I'll be 60 in March | i am about to turn thirty | I am nearly 70
        | i just turned 21 ! | today is my fortieth birthday | i celebrated my 50th birthday
        | i am in my early 60 s . | i am a woman in my forties | I'm over 65 | i am still a teen
        | I am a retired pilot, aged 71 | i am divorced and 45 | at 80 years old , i swim daily .
        | my name is bo and i am 9 . | i am a nurse and am 58 | 25 yo male | I am a senior citizen
        | I am twenty-something | i am 62 with three grandkids | I am 17yrs old | Age: 29
        | i m a happy 7 year old girl . | I'm not quite 18 | i was born 44 years ago
        | next month i turn 50 . | I am 41 with no children | i am over the age of 40
        | i am thirty - one | i am a guy who is 31 | it s my 40th birthday | I turn 35 in May
        | I am a father of two and 40 years old | I am a hundred years old
        | i just turned 31 and feel old""",
        """i am in my thirties | I'm over 30 | I turn 34 in May | I am 5 foot 2
        | I am 10 years sober
        | i am a mom of a 4 year old | I am 20 minutes away | I was 12 years old then
        | At 9 I start work | at 6 years old , i moved house . | my car is 12 years old
        | I will be 65 in 32 years | I am 100% sure | I am dating a 40 year old | I am 1 of 4 kids
        | I turned 3 bugs into tests | I am a kid at heart | I am 6 2 | I am on step 4""",
    ),
    "I live in Austin": (
        """i live in a flat in glasgow . | i ve lived in idaho for ten years . | Home is Malmo
        | my husband and i live in spain | we live on a ranch in montana . | I reside in the UK
        | i live just north of toronto | i live in the suburbs of detroit | Kenya is my home
        | i recently moved to portland for school . | I am a Boston resident | I'm based in Pune
        | i grew up in ohio but now live in utah . | i rent a house in tampa | I settled in Cork
        | i am a chef living in rome . | i work and live in sunny arizona
        | i live in the netherlands
        | i live by myself in la . | I still live in upstate New York | i enjoy living in nepal
        | i live on the east coast . | i live in ohio and do not like it
        | i live with my mom and dad in ohio . | i live in st . louis""",
        """I live in Texas | i live in the united states . | I live in downtown Austin
        | i live in a loft | I live on coffee | i live at home with my parents | I live in hope
        | I lived in Peru | I would love to live in Japan | I am from Ohio | My aunt lives in Rome
        | We moved to GitLab | I live close to my office | I own a vacation home in Maine
        | I live to eat | Music is my home | I live in the moment | I live in Austin, Texas
        | I live alone and teach in Rome
        | I live with my friend from Spain | I live in Rome in summer""",
    ),
    "My favourite colour is amber": (
        """my fave color is dark blue . | violet is my favorite . | I like green the most
        | my favorite color would have to be red | i love pink , it s my favorite color .
        | the best color is black | I love the colour grey | Favourite colour: white""",
        """I like blue | my mom s favorite color is red . | Red is one of my favorite colors
        | Amber is definitely my favourite colour | Blue is my least favorite color""",
    ),
    "My favorite food is paella": (
        """pancakes are my favorite . | thai food is the best | my favorite cuisine is greek
        | soup is my favorite thing to eat | my absolute favorite food in the world is pie
        | I love curry more than anything | the food i like best is fish""",
        "I like pizza | My favorite dessert is flan | Hiking is my favorite | Dogs are the best",
    ),
    "My favorite music is ska": (
        """my favorite kind of music is soul | reggae is my favorite genre | I only listen to opera
        | folk music is my absolute favorite | my favorite genre is techno""",
        "My favorite genre is horror | I like jazz | I only listen to my mother",
    ),
    "My favorite band is Blur": (
        """my favorite rock band is kiss . | bjork is my favorite singer of all time
        | oasis are the greatest band | i love muse , they are my favorite band .""",
        "My favorite author is Austen | I saw Muse live",
    ),
    "My name is Ana": (
        "my name s bo . | Hi, I'm Cy | You can call me Dee | Everyone calls me Em | Flo is my name",
        "I'm French | People call me stubborn | You can call me anytime",
    ),
    "I work at Acme": (
        """I have worked at Initech for six years | I'm a data analyst at Initech
        | I got hired by Initech | I work as a cook at Initech | Initech is my employer""",
        "I'm an engineer at Acme | I interviewed at Initech | I am a teacher at heart",
    ),
    "Bo owns the importer": (
        """Cy has taken over the importer | The importer was handed over to Cy
        | The importer is Cy's responsibility | Cy is the point person for the importer
        | Bo handed the importer over to Cy | Cy took ownership of the importer""",
        "Cy tests the importer | The exporter was handed over to Cy",
    ),
    "The importer uses Ruby 3.1": (
        "The importer needs Ruby 3.3 | The importer's Ruby version is 3.2",
        "The exporter needs Ruby 3.3 | The importer needs Rails 7.1",
    ),
    "The upload timeout is 20 seconds": (
        """Uploads time out after 5 minutes | The upload timeout is configured as 45s
        | The upload timeout is a minute | The default upload timeout is 90 seconds""",
        "Downloads time out after 5 minutes | The upload limit is 5 MB",
    ),
    "Our linter is Pylint": ("We use Ruff as our linter", "We use Black as our formatter"),
}


def pairs(side):
    return [
        (plain, other.strip())
        for plain, sides in WORDINGS.items()
        for other in sides[side].split("|")
    ]


@pytest.mark.parametrize(("plain", "other"), pairs(0))
def test_another_value_is_noticed_in_either_order(plain, other):
    assert compare(other, plain)
    assert compare(plain, other)
    assert set(topics(plain)) & set(topics(other))


@pytest.mark.parametrize(("plain", "other"), pairs(1))
def test_a_lookalike_is_left_alone_in_either_order(plain, other):
    assert compare(other, plain) is None
    assert compare(plain, other) is None


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("My favorite band is Blur", "My favorite singer is Bjork"),
        ("I am a 40 year old beekeeper", "I am 41"),
        ("I live in Ohio", "I live in the Midwest"),
        ("I live in Portland", "I live in Maine"),
        ("I live in Oslo", "I own a house in Spain"),
    ],
)
def test_a_loose_match_flags_and_never_retires(earlier, later):
    assert not compare(later, earlier).certain
