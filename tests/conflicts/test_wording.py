"""The verdict on pairs of statements, the earlier one first. The pairs are model-labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepwell.language.comparison import compare
from keepwell.language.topics import rival_topics, topics


def pairs(text):
    return [tuple(line.split(" | ")) for line in text.splitlines()]


CHANGES = pairs("""I work at Acme | I work at Initech now
I work at Acme as a designer | I no longer work at Acme
I live in Oslo | I used to live in Oslo
I like oat milk | I don't like oat milk anymore
I love jazz | I hate jazz
I no longer eat fish | I eat fish again
I drink tea | I drink coffee instead of tea
The project is called Heron | The project was renamed to Osprey
The project is named Heron | We renamed the project to Osprey
The project name is Heron | Heron has been renamed to Osprey
Heron was renamed to Osprey | Osprey is now called Kite
Billing runs on port 8080 | We moved billing from port 8080 to port 9090
The lock timeout is 5s | We increased the lock timeout to 2 minutes
Billing uses Ruby 3.1 | Billing was upgraded to Ruby 3.3
Billing uses Redis | Billing switched from Redis to Kafka
We use Flask | We replaced Flask with Litestar
We use Redis for locks | We stopped using Redis
We use Sphinx for docs | We now use MkDocs for docs
Use npm | Use pnpm, not npm
Deploys happen on Tuesdays | Deploys happen on Fridays from now on
Force-push to feature branches | Do not force-push to feature branches
I drink coffee every morning | I don't drink coffee anymore""")

SUSPICIONS = pairs("""Pin versions with "~" in npm | Never pin versions with "^" in npm
Delete branches with git branch -d | Never delete branches with git branch -D
Name the field userId | Never name the field userID
Push to release | Never push to releases
Log requests with latency >500 | Do not log requests with latency <500
My manager is Dana | My manager is now VP
My wife is called Sarah | Sarah is Canadian now
I work at Acme | I work at Initech
I live in Oslo and I have a dog | I live in Rome
I like oat milk and tea | I no longer like oat milk
I have two cats | I have three cats
Use npm | Use pnpm
We use Sphinx for docs | We use MkDocs for docs
Billing uses MySQL | Billing uses Postgres
The staging server is alpha | The staging server is beta
Answer in German | Answer in English
The lock timeout is 5s | The timeout is now 9s
I work at Acme | I left Acme
I live in Oslo with my wife | I moved to Lisbon last month
My favourite colour is red | Green is my favorite color
My name is Ana | Call me Annie
I prefer tabs | I prefer spaces
I prefer short answers | I prefer detailed answers
My editor is Vim | My editor is Zed
Billing runs on port 8080 | The billing port is 9090
The batch size is 32 | Batch size: 64
RAILS_ENV=test | RAILS_ENV=production
The log format is json | The log format is logfmt
Bo owns billing | Billing is owned by Cy
The billing owner is Bo | Cy is the new owner of billing
Tracing is enabled | Tracing is off
Passwords live in Vault | Passwords live in Bitwarden
I live in Berlin | I live in Kreuzberg
I play tennis | I quit tennis
My manager is Tomas | My new manager is Wen
Noor works on the Atlas project | Noor moved from the Atlas project to the Borealis project
The office printer is a Canon laser | The office printer is a Brother laser
Use mocks | Don't use mocks here
We use Postgres | We should switch from Postgres to MySQL
We use Postgres | They switched from Postgres to MySQL
I work at Acme | I work for Dana now
I work on Fridays | I don't work on Friday
I have a gym pass | I cancelled the gym""")

COMPATIBLE = pairs("""I play chess | I play piano
I like tea | I like coffee
I speak German | I speak French
I play tennis on Mondays | I play tennis on Fridays
I work at Acme | I also work at Initech
I work at Acme | My wife works at Initech
I work at Acme | I used to work at Initech
I work at Acme | I want to work at Initech
I live in Oslo | I live in a small flat
I live in Oslo | I live in Oslo, Norway
I live in Oslo | I do not live in Rome
I live in Oslo | Do I live in Rome?
I live in Oslo in summer | I live in Rome in winter
I live in Oslo | I moved to Emacs
I work at night | I work at Acme
Release 1.2 is out | Release 1.3 is out
We use Docker | We switched to pnpm
I am 34 | I am in my thirties
I am 34 | I am 6 feet tall
I like coffee cake | I no longer like coffee
I ran 5 miles | I ran 8 miles
My favourite colour is red | My favourite food is rice
My dog is called Rex | My cat is called Tom
My friend is called Bo | My friend is a nurse
He lives in Oslo | He lives in Rome
Billing runs on port 8080 | Search runs on port 9090
Service A runs on port 8080 | Service B runs on port 9090
Shard 1 is in Oslo | Shard 2 is in Oslo
This is fact number 1 | This is fact number 2
Billing uses Redis | Billing uses Kafka
Search uses Redis | Billing switched from Redis to Kafka
Search uses Redis | Billing no longer uses Redis
Billing uses Postgres | Billing switched from Redis to Kafka
Billing uses Ruby 3.1 | Billing uses Ruby 3.1.4
The lock timeout is 60 seconds | The lock timeout is one minute
Bo owns billing | Bo owns search
Bo owns a bike | Cy owns a bike
The default branch is trunk | The default branch is protected
My editor is Vim | My editor is slow
Billing calls search | Search does not call billing
If it rains, I work at home | I work at Acme
We release on Tuesdays | We never release on Fridays
Merge main into feature branches | Never merge feature branches into main
I live in Berlin | I moved to Linear for issue tracking
Client: Vue, Pinia | Server: Django, Celery
I live in Lyon | I live in France
My manager is Tom | My manager is on leave now
The timeout is 30s | The timeout is now configurable
The write timeout is 5s | The read timeout is now 9s
My sister is a nurse | My sister is a climber""")


@pytest.mark.parametrize(("earlier", "later"), CHANGES)
def test_a_stated_change_of_the_same_subject_is_certain(earlier, later):
    assert compare(later, earlier).certain


@pytest.mark.parametrize(("earlier", "later"), SUSPICIONS)
def test_what_may_hold_beside_the_other_is_only_suspected(earlier, later):
    assert not compare(later, earlier).certain


@pytest.mark.parametrize(("earlier", "later"), COMPATIBLE)
def test_statements_that_can_both_hold_leave_each_other_alone(earlier, later):
    assert compare(later, earlier) is None


@pytest.mark.parametrize(("one", "other"), CHANGES + SUSPICIONS)
def test_statements_that_clash_find_each_other_by_their_topics(one, other):
    assert set(topics(one)) & set(rival_topics(other, "ana"))
    assert set(topics(other)) & set(rival_topics(one, "ana"))


WORDS = sorted({word for pair in CHANGES + COMPATIBLE for word in " ".join(pair).split()})


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3)).map(" ".join))
def test_any_text_can_be_read_and_never_displaces_an_unrelated_one(text):
    assert all(topics(text))
    assert compare(text, "The lighthouse keeper lives in Hobart") is None
