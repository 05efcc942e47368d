"""The one path by which every record is written: see `path.py`."""
