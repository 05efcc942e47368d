"""The HTTP server: the API under /v1, the console, and what monitors them."""

from keepwell.http.app import create_app
from keepwell.http.server import in_background, serve, served_store
from keepwell.http.settings import Settings

__all__ = ["Settings", "create_app", "in_background", "serve", "served_store"]
