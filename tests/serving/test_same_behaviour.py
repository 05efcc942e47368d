"""The direct store's own tests, run again on handles that go through a server."""

import runpy

from support import ROOT

MODULES = [
    "adapters/test_items",
    "governance/test_policy",
    "governance/test_review",
    "governance/test_runs",
    "governance/test_upkeep",
    "governance/test_working_memory",
    "isolation/test_scopes",
    "precedents/test_precedents",
    "recall/test_context",
    "recall/test_recall",
    "sessions/test_sessions",
    "writing/test_listing",
    "writing/test_many",
    "writing/test_records",
]
# A server reads no file that a client cites.
NEEDS_FILES = {
    "test_a_record_goes_stale_when_its_file_changes_or_goes",
    "test_a_stale_flag_does_not_keep_an_import_from_being_undone",
    "test_the_audit_finds_each_fault_and_fails_at_the_chosen_severity",
}


def uses_a_handle(test):
    return {"store", "mem", "as_role"} & set(test.__code__.co_varnames[: test.__code__.co_argcount])


for module in MODULES:
    for name, value in runpy.run_path(str(ROOT / f"tests/{module}.py")).items():
        is_fixture = "Fixture" in type(value).__name__
        if is_fixture or (name.startswith("test_") and uses_a_handle(value)):
            assert name not in globals(), f"{name} is in two modules"
            globals()[name] = value

for name in NEEDS_FILES:
    del globals()[name]
