"""The calls as they travel over HTTP, and the transport that sends them."""
