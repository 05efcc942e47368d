"""Bringing in transcripts and other products' memories, once or as they grow."""

from keepwell.ingest.reading import ingest
from keepwell.ingest.report import IngestReport
from keepwell.ingest.watching import Watcher

__all__ = ["IngestReport", "Watcher", "ingest"]
