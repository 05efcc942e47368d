"""Memory as a person looks through it: a search, a conversation, and a context with reasons."""
