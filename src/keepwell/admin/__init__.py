"""Looking after a whole memory: finding and fixing, upkeep, and the audit."""
