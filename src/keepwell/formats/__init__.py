"""Readers of transcripts, one for each format. `detect.py` picks among them."""
