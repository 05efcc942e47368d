.PHONY: demo test lint setup

# Installs Keepwell into .venv, reads examples/ and asks about the database.
demo:
	@scripts/demo

test:
	@scripts/test

lint:
	@scripts/lint

setup:
	@scripts/setup dev
