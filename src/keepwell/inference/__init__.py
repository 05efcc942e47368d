"""Models: the encoder protocol and what implements it."""
