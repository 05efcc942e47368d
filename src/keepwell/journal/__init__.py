"""What agents did: storing actions, and deriving entries, hand-offs and answers from them."""
