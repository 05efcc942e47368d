"""The HTTP server: the API under /v1, the console, and what monitors them."""

from keepwell.http.app import create_app
from keepwell.http.server import in_background, serve, served_store
from keepwell.http.settings import Settings
from keepwell.http.tokens import Issuer

__all__ = ["Issuer", "Settings", "create_app", "in_background", "serve", "served_store"]
