"""Setting other products up to use Keepwell, and undoing that."""
