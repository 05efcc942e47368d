"""Telling a URL when an alert starts and when it ends."""

import logging
from dataclasses import asdict

import httpx

from keepwell.domain.errors import InvalidInput
from keepwell.monitoring.alerts import Alert

_log = logging.getLogger("keepwell.monitoring")


class Webhook:
    """The URL is never logged, since a chat service's holds its secret."""

    def __init__(self, url: str) -> None:
        try:
            self._url = httpx.URL(url)
        except httpx.InvalidURL:
            self._url = httpx.URL()
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise InvalidInput("The alert webhook is not a URL. Write it as https://host/path.")
        self._told: set[Alert] = set()

    def tell(self, firing: set[Alert]) -> None:
        """Post what has changed. What cannot be delivered is sent again the next time."""
        changes = [
            {**asdict(alert), "status": "firing" if alert in firing else "resolved"}
            for alert in sorted(firing ^ self._told)
        ]
        if not changes:
            return
        text = "\n".join("{name} is {status}: {summary}".format(**change) for change in changes)
        try:
            body = {"text": text, "alerts": changes}
            httpx.post(self._url, json=body, timeout=10).raise_for_status()
        except httpx.HTTPError:
            _log.exception("the alert webhook failed, and will be tried again")
        else:
            self._told = firing
