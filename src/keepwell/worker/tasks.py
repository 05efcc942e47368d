"""What the worker does for a user. A task is given that user's handle and nothing else."""

from collections.abc import Callable

from keepwell.consolidation.extractor import Extractor
from keepwell.consolidation.llm import configured_extractor
from keepwell.judge.judge import Judge
from keepwell.judge.settings import configured_judge
from keepwell.memory import Memory

Task = Callable[[Memory], object]


def nightly_tasks(extractor: Extractor | Judge | None, check_files: bool) -> dict[str, Task]:
    """The tasks by their names in the queue. They are two so that expiry never waits on an LLM."""
    chosen = configured_extractor() if extractor is None else extractor
    # The judge is looked up for each job, so that a running worker follows `keepwell judge`.
    return {
        "maintain": lambda memory: memory.maintain(check_files=check_files),
        "consolidate": lambda memory: memory.consolidate(extractor or configured_judge() or chosen),
    }
