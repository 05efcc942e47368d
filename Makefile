.PHONY: demo test test-dependencies lint setup

# Installs Keepwell into .venv, reads examples/ and asks about the database.
demo:
	@scripts/demo

test:
	@scripts/test

test-dependencies:
	@scripts/test-dependencies

lint:
	@scripts/lint

setup:
	@scripts/setup dev
