"""PostgreSQL: the embedded server, transactions, migrations and all the SQL."""
