"""The judge: a model that the store's owner chose, which reads what the user typed."""
