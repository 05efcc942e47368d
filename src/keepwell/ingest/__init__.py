"""Bringing in transcripts and other products' memories, once or as they grow."""

from keepwell.ingest.reading import IngestReport, ingest
from keepwell.ingest.watching import Watcher

__all__ = ["IngestReport", "Watcher", "ingest"]
