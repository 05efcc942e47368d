"""Refusing floods before they reach the database. Only the event loop's thread uses this."""

import hashlib
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from keepwell.http.errors import Refused, try_later
from keepwell.http.settings import Settings

_REMEMBERED = 50_000
_BAD_KEYS_A_SECOND = 50
_BAD_KEYS_AT_ONCE = 500


class _Buckets:
    """A token bucket for each name, of which the longest unused are forgotten."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst = rate, max(burst, 1)
        self._levels: OrderedDict[object, tuple[float, float]] = OrderedDict()

    def __contains__(self, name: object) -> bool:
        return name in self._levels

    def take(self, name: object, tokens: int = 1) -> bool:
        now = monotonic()
        level, then = self._levels.pop(name, (self._burst, now))
        level = min(self._burst, level + (now - then) * self._rate)
        self._levels[name] = (level - tokens if level >= tokens else level, now)
        if len(self._levels) > _REMEMBERED:
            self._levels.popitem(last=False)
        return level >= tokens

    def forget(self, name: object) -> None:
        self._levels.pop(name, None)


class Limits:
    """A key that has been good has limits of its own. Other keys share their address's.

    So a flood of bad keys from behind a proxy does not shut out the clients that are at work.
    """

    def __init__(self, settings: Settings) -> None:
        self._most_in_flight = settings.in_flight_per_key
        self._in_flight: Counter[bytes] = Counter()
        self._by_key = _Buckets(settings.rate_per_key, 2 * settings.rate_per_key)
        self._by_address = _Buckets(_BAD_KEYS_A_SECOND, _BAD_KEYS_AT_ONCE)

    @contextmanager
    def admitted(self, bearer: str, address: str) -> Iterator[None]:
        key = hashlib.sha256(bearer.encode()).digest()
        if key not in self._by_key and not self._by_address.take(address):
            raise try_later(429, "Too many unknown keys come from this address. Slow down.")
        if self._in_flight[key] >= self._most_in_flight or not self._by_key.take(key):
            raise try_later(429, "This key is sending too many requests. Slow down.")
        self._in_flight[key] += 1
        try:
            yield
        except Refused as refusal:
            if refusal.status_code == 401:
                self._by_key.forget(key)
            raise
        finally:
            self._in_flight[key] -= 1
            if not self._in_flight[key]:
                del self._in_flight[key]
