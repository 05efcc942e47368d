"""The one path by which every record is written: see `pipeline.py`."""
