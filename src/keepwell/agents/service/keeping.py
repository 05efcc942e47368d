"""What follows new turns: consolidation, the judge, news for the user, and managed files."""

import time
from pathlib import Path

from keepwell.agents.memory_md.managed import ManagedFiles
from keepwell.agents.service.news import News
from keepwell.domain.consolidation import ConsolidationReport
from keepwell.domain.scope import describe
from keepwell.judge.background import BackgroundJudge
from keepwell.memory import Memory
from keepwell.store import Store

# Records also change in the console and in other homes, of which the service hears nothing.
_REFRESH_SECONDS = 30


class Keeping:
    """For one store. A server runs its own judge."""

    def __init__(self, store: Store, name: str, folder: Path, *, is_server: bool) -> None:
        self.news = News(folder, name)
        self._store = store
        self._files = ManagedFiles(folder, name)
        self._judge = None if is_server else BackgroundJudge()
        self._refresh_at = 0.0

    @property
    def is_behind(self) -> bool:
        return bool(self._judge and self._judge.is_waiting)

    def consolidate(self, memory: Memory) -> None:
        self._note(memory.consolidate())
        if self._judge:
            self._judge.heard(memory, describe(memory.scope))

    def conversation_ended(self, memory: Memory) -> None:
        if self._judge:
            self._judge.ended(memory, describe(memory.scope))

    def judge(self) -> None:
        for report in self._judge.tick() if self._judge else ():
            self._note(report)

    def records_changed(self) -> None:
        self._refresh_at = 0

    def refresh_files(self) -> None:
        if time.time() >= self._refresh_at:
            self._refresh_at = time.time() + _REFRESH_SECONDS
            self._files.refresh(self._store)

    def _note(self, report: ConsolidationReport) -> None:
        self.news.note(report)
        if report.run_id:
            self.records_changed()
