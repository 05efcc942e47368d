.PHONY: demo docs test test-agents test-client test-cluster test-dependencies lint setup

# Installs Keepwell into .venv, reads examples/ and asks about the database.
demo:
	@scripts/demo

test:
	@scripts/test

test-dependencies:
	@scripts/test-dependencies

# Builds the TypeScript client, and runs it against a real server.
test-client:
	@scripts/test-client

# Needs a PostgreSQL with Citus in KEEPWELL_PG_BIN.
test-cluster:
	@scripts/test-cluster

# The five real agents and llama.cpp, against servers on loopback.
test-agents:
	@scripts/test-agents

# Builds the manual into site/.
docs: setup
	@.venv/bin/mkdocs build

lint:
	@scripts/lint

setup:
	@scripts/setup dev
