"""Storing what is said in an agent's conversations, each turn once."""
