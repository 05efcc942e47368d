"""Telling a prompt that is meant for Keepwell, such as `keepwell: remember we use uv`."""

import re

VERBS = ("remember", "forget", "review", "accept", "reject", "restore", "why", "allow")
# `opencode run` puts a prompt in quotes.
COMMAND = re.compile(rf'^\s*+"?/?keepwell:\s*+({"|".join(VERBS)})\b', re.IGNORECASE)
