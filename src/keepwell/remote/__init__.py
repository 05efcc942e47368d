"""The calls as they travel over HTTP, and the handles that send them."""
