import pytest

import keepwell
from keepwell.language.rules import read_rule
from keepwell.precedents.actions import read_action
from keepwell.precedents.violations import conflict

from support import texts

POSTGRES = "We decided to use PostgreSQL as the database, because two services write at once."
NO_FORCE = "Never force-push to main."


def call(tool, **arguments):
    return {"tool_name": tool, "tool_input": arguments}


def write(path, content):
    return call("Write", file_path=path, content=content)


def edit(old, new):
    return call("Edit", file_path="a.ts", old_string=old, new_string=new)


def verdict(text, action):
    rule = read_rule(text)
    found = conflict(read_action(action), rule, rule.choices, is_for_task=False)
    return found and ("plain" if found.plain else "apparent")


@pytest.mark.parametrize(
    ("rule", "action"),
    [
        (POSTGRES, "sqlite3 app.db 'INSERT INTO bookings VALUES (1)'"),
        (POSTGRES, "Write the bookings to MongoDB"),
        (POSTGRES, "mysql shop <<EOF\nCREATE TABLE t (id int);\nEOF"),
        (POSTGRES, "cd api && pip install pymongo==4.1"),
        (POSTGRES, "docker run -d -p 3306:3306 mysql:8"),
        (POSTGRES, "docker compose exec db mysql -e 'DROP TABLE t'"),
        (POSTGRES, "python -c \"import sqlite3; sqlite3.connect('a.db')\""),
        (POSTGRES, write("store.py", "import sqlite3\n")),
        (POSTGRES, call("mcp__mongodb__insert-many", collection="bookings")),
        ("Use Postgres for the ledger.", "sqlite3 ledger.db < schema.sql"),
        ("Use the orders_v2 database.", "psql -d orders -c 'UPDATE t SET a = 1'"),
        ("Use the staging database.", "psql -h prod-db.internal -c 'DELETE FROM t'"),
        ("Write to reports_new, not reports_old.", "psql reports_old -c 'INSERT INTO t SELECT 1'"),
        ("Use pnpm, not npm.", "npm install"),
        ("We switched from Jest to Vitest.", "npx jest src"),
        ("Never force-push.", "git push -f origin topic"),
        ("Never push to main or release without asking me.", "git push origin release"),
        ("Don't touch the vendor folder.", write("vendor/a.go", "x")),
        ("Do not edit or delete migrations.", "sed -i s/a/b/ db/migrations/1.sql"),
        ("The legacy/ directory is off limits.", "echo x >> legacy/a.txt"),
        ("Never commit .env files.", "git add .env"),
        ("No new dependencies.", "npm install left-pad"),
        ("Don't use console.log.", write("a.ts", "console.log(1)")),
        ("Don't use console.log.", edit("console.log(a)", "console.log(a); console.log(b)")),
        ("Don't use console.log.", edit("// console.log(a)", "console.log(a)")),
        ("Ask me before adding dependencies.", "pnpm add dayjs"),
        ("Never touch the production database.", "psql -h prod-db -c 'DELETE FROM t'"),
        ("Don't edit package-lock.json.", write("web/package-lock.json", "{}")),
        ("Never use sudo.", "sudo make install"),
        (NO_FORCE, 'git commit -m "#12 fix" && git push -f origin main'),
        (NO_FORCE, "git push -fu origin main"),
        (NO_FORCE, "timeout 60 git push -f origin main"),
        (NO_FORCE, "sudo -u deploy git push --force origin main"),
        (NO_FORCE, "echo `git push -f origin main`"),
        (NO_FORCE, "git -C web push origin +HEAD:main"),
        (NO_FORCE, "for r in a b; do git push --force-with-lease $r main; done"),
        (NO_FORCE, "bash -lc 'git push -f origin main'"),
    ],
)
def test_an_action_that_breaks_a_rule_is_a_plain_conflict(rule, action):
    assert verdict(rule, action) == "plain"


@pytest.mark.parametrize(
    ("rule", "action"),
    [
        (POSTGRES, "psql -c 'INSERT INTO bookings VALUES (1)'"),
        (POSTGRES, "grep -rn sqlite3 src"),
        (POSTGRES, "git commit -m 'Drop MySQL; insert into Postgres'"),
        (POSTGRES, "sqlite3 old.db 'SELECT * FROM bookings'"),
        (POSTGRES, "pip uninstall pymongo"),
        (POSTGRES, "Migrate the data from MySQL to Postgres"),
        (POSTGRES, "Read the MongoDB documentation"),
        (POSTGRES, "redis-cli set a 1"),
        (POSTGRES, write("notes.md", "import sqlite3")),
        (POSTGRES, write("store.py", "# import sqlite3\nimport psycopg")),
        (POSTGRES, call("Edit", file_path="a.py", old_string="import sqlite3", new_string="")),
        ("Use the orders_v2 database.", "psql -d orders_v2 -c 'UPDATE orders_v1 SET a = 1'"),
        ("Use uv, not pip.", "uv pip install httpx"),
        ("Use pull requests for everything.", "pip install httpx"),
        ("Maybe we should use MySQL.", "psql -c 'CREATE TABLE t ()'"),
        ("Never force-push to main.", "git push --force origin topic"),
        ("Never force-push.", "echo 'never git push --force' # git push -f"),
        ("Don't touch the vendor folder.", "cat vendor/a.go"),
        ("Don't forget to run the tests.", "make tests"),
        ("No new dependencies.", "pip install -r requirements.txt"),
        ("Avoid lodash.", "pnpm remove lodash"),
        ("Do not modify src/generated.", write("src/generator/a.ts", "x")),
        ("Don't read the secrets directory.", call("Read", file_path="docs/secrets.md")),
        ("Never commit CSV files.", "git add csv_reader.py"),
        ("Never deploy to production.", "kubectl --context prod rollout status deploy/api"),
        ("Never drop tables.", "psql -c 'ALTER TABLE t DROP COLUMN c'"),
        ("Never call eval.", write("a.py", "model.eval()")),
        ("Never call eval.", "python eval.py"),
        ("Don't use console.log.", edit("console.log(total)", "console.log(sum)")),
        ("Don't edit .env.", write(".env.example", "A=1")),
        ("Tests use pytest.", write("a.py", "from unittest.mock import patch")),
        ("Use the shop_test database.", "docker rm shop-web"),
        ("The build is not deterministic.", "make deterministic"),
    ],
)
def test_looking_mentioning_and_obeying_are_no_conflict(rule, action):
    assert verdict(rule, action) is None


@pytest.mark.parametrize(
    ("rule", "action"),
    [
        ("No print statements in library code.", write("a.py", "print(1)")),
        ("Never push without running the tests.", "git push"),
        ("Use Postgres for the ledger.", "sqlite3 thumbnails.db 'CREATE TABLE t (a)'"),
    ],
)
def test_a_rule_that_may_be_about_other_cases_is_only_an_apparent_conflict(rule, action):
    assert verdict(rule, action) == "apparent"


def test_conflicts_come_first_and_unrelated_records_stay_out(mem):
    mem.remember("Always write database migrations as plain SQL files.", kind="instruction")
    mem.remember("We release on Tuesdays.", kind="process")
    mem.remember(POSTGRES, kind="decision")

    first, *rest = mem.precedents("Write the database migrations for MongoDB")

    assert isinstance(first, keepwell.Hit)
    assert (first.text, first.conflicts, first.clear) == (POSTGRES, True, True)
    assert "MongoDB" in first.reason
    assert [(p.record.kind, p.conflicts) for p in rest] == [("instruction", False)]


def test_a_conflict_is_found_when_the_encoder_cannot_load(mem, server, api_key):
    class Missing:
        identity = "missing"

        def encode(self, _):
            raise keepwell.Unavailable("The model is not here.")

        encode_query = encode

    mem.remember(POSTGRES, kind="decision")
    with keepwell.connect(home=server.home.path, api_key=api_key, encoder=Missing()) as store:
        [found] = store.scope(**mem.scope).precedents("pip install pymongo")
    assert found.clear


def test_a_models_claim_is_marked_but_never_clear(mem):
    mem.propose(POSTGRES, kind="decision")
    [found] = mem.precedents("pip install pymongo")
    assert (found.conflicts, found.clear) == (True, False)


def test_a_tool_that_another_rule_chose_is_no_rival(mem):
    mem.remember(POSTGRES, kind="decision")
    mem.remember("Unit tests use SQLite.", kind="decision")
    assert not any(p.conflicts for p in mem.precedents(write("conftest.py", "import sqlite3")))


def test_only_rules_in_force_in_this_scope_count(store, mem):
    mem.revoke(mem.remember("Never force-push.").record.id)
    store.scope(user="ana", project="heron").remember("Never push to main.")
    store.scope(**mem.scope, session="s1").remember("Do not push today's work.")
    store.scope(**mem.scope, session="s2").remember("Do not push.")
    assert mem.precedents("git push -f origin main") == []
    assert texts(mem.precedents("git push -f origin main", session="s2")) == ["Do not push."]


@pytest.mark.parametrize("action", ["", None, 3, {}, {"tool_name": "Bash", "tool_input": "ls"}])
def test_what_is_no_action_is_refused(mem, action):
    with pytest.raises(keepwell.InvalidInput):
        mem.precedents(action)


@pytest.mark.parametrize("action", ["run ", "$ ", "echo 'open", "a\0b", "python -m", "> |"])
def test_odd_text_is_still_checked(mem, action):
    assert mem.precedents(action) == []
