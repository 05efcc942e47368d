"""All that is particular to Citus, which places each tenant on a node and moves it.

Citus's planner takes no part in a call. It would refuse many of our policies and queries, make
the rest several times slower, and lose the transaction's identity between nodes. Instead each
group of co-located shards gets a *shard schema* on its node, `keepwell_<shard id>`: a view of each
shard under the table's name, a copy of each function, and a job queue. The policies, triggers and
grants go on the shards themselves. A call runs its usual SQL there.

    blueprint.py    derives from the catalogue the script that builds a shard schema
    nodes.sql       runs that script on demand, and keeps a shard in place during a transaction
    setup.py        migrates and distributes the tables
    shard_schema.py opens one, and points a connection's SQL at it
    routing.py      keeps a pool for each node, and follows tenants that move
    archive.py      exports and imports, one shard schema at a time
"""
