"""Every command, in the order of the help. Listing them here spares importing them."""

from typing import NamedTuple


class Command(NamedTuple):
    """`module` is the one in `commands` that defines it. `example` follows `keepwell NAME`."""

    name: str
    module: str
    summary: str
    example: str = ""


# fmt: off
SECTIONS = {
    "Start": [
        Command("install", "install", "Give your agents a memory.", "claude-code"),
        Command("ingest", "ingest", "Read past conversations and exports.",
                '~/.claude/projects --ask "which database did we choose?"'),
        Command("judge", "judge", "Name a model that picks what is worth keeping.", "claude-code"),
        Command("status", "status", "Show what is connected, kept and waiting here."),
        Command("ui", "ui", "See and correct memory in your browser.", "--user ana"),
        Command("doctor", "doctor", "Check the set-up, and say how to fix each fault."),
    ],
    "Use": [
        Command("remember", "remember", "Keep a statement as your own word.",
                '"Use pnpm, not npm" --kind instruction'),
        Command("remember-many", "remember", "Keep several statements, all or none."),
        Command("recall", "recall", "Find records and turns.", '"when do we release?"'),
        Command("context", "recall", "Print what an agent is given for a prompt.",
                '"add a table for invoices"'),
        Command("journal", "journal", "Show what each conversation got done.",
                "--since yesterday --path billing.py"),
        Command("records", "listing", "List the records in force.", "--kind decision"),
        Command("sessions", "listing", "List your conversations.", "--since 2026-03-01"),
        Command("profile", "listing", "Show what is known about you."),
        Command("search", "correct", "Show every mention of some exact words.", "Lantern"),
        Command("precedents", "hook", "Check an action against your rules.", '"git push --force"'),
        Command("propose", "remember", "Offer a model's claim for the policy to decide.",
                '"Ana seems to prefer tabs" --kind preference'),
        Command("block", "blocks", "Manage named texts that are in every context."),
    ],
    "Review": [
        Command("review", "review", "Go through the suggestions that wait.", "--project kite"),
        Command("approve", "review", "Put a waiting record in force.", "3fa85f64"),
        Command("reject", "review", "Turn down a waiting record.", "3fa85f64"),
        Command("revoke", "review", "Take a record out of force.", '3fa85f64 --reason "outdated"'),
        Command("restore", "review", "Bring back a record that has ended.", "3fa85f64"),
        Command("confirm", "review", "Say that a record still holds.", "3fa85f64"),
        Command("edit", "review", "Change a record in place.", "3fa85f64 --pin"),
        Command("correct", "correct", "Rename something everywhere.", "Lantern Harbor"),
        Command("history", "review", "Show who changed a record, when and why.", "3fa85f64"),
        Command("runs", "correct", "List the groups of changes that can be undone."),
        Command("undo", "correct", "Reverse a run.", "RUN_ID"),
    ],
    "Upkeep": [
        Command("consolidate", "consolidate", "Keep what lasts from new conversations."),
        Command("recheck", "judge", "Send doubtful extracted records to review."),
        Command("maintain", "upkeep", "Expire, flag and archive what is due.", "--dry-run"),
        Command("audit", "upkeep", "Report the records that deserve a look."),
        Command("capture", "hook", "Pause or limit what is captured.", "pause"),
        Command("project", "correct", "List projects, or join two.", "merge old-name new-name"),
        Command("policy", "policy", "Read or change the write policy.", "show"),
        Command("traces", "recall", "Show what was recalled lately, and why."),
        Command("reindex", "recall", "Encode what lacks this encoder's vectors."),
        Command("settings", "settings", "List the environment variables."),
        Command("stop", "stop", "End every process of this home."),
    ],
    "Data": [
        Command("export", "archive", "Write the store, or one user, to a file.", "memory.jsonl"),
        Command("import", "archive", "Add an export to the store.", "memory.jsonl"),
        Command("backup", "archive", "Copy the embedded store to one file.", "keepwell.dump"),
        Command("restore-backup", "archive", "Replace the embedded store with a backup."),
        Command("erase", "upkeep", "Delete memory for good.", "--user ana"),
    ],
    "Server": [
        Command("db", "database", "Set up a database, or print its URL.", "init OWNER_URL"),
        Command("serve", "serve", "Serve the HTTP API and the console.", "--port 8000"),
        Command("worker", "worker", "Consolidate and maintain memory nightly."),
        Command("keys", "keys", "Make, list and revoke API keys.", "create --role app"),
        Command("roles", "roles", "List, add and check roles."),
        Command("openapi", "serve", "Print the HTTP API's schema."),
        Command("alerts", "serve", "Print the alert rules for Prometheus."),
    ],
    "Integrations": [
        Command("mcp", "mcp", "Serve memory to an MCP client.", "--project kite"),
        Command("memory-md", "install", "Keep rules in a marked part of a file.", "MEMORY.md"),
        Command("hook", "hook", "Handle an agent's event. `install` sets this up."),
        Command("uninstall", "install", "Take Keepwell out of an agent's settings.", "claude-code"),
    ],
}
# fmt: on
COMMANDS = {command.name: command for section in SECTIONS.values() for command in section}
