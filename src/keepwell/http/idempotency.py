"""Making a write once, however often a request with the same `Idempotency-Key` arrives."""

import hmac
import logging
import os
from collections.abc import Callable

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from keepwell.domain.errors import AccessDenied, InvalidInput, KeepwellError
from keepwell.handles.base import KeyHandle, ScopedHandle
from keepwell.handles.serving import Reply
from keepwell.http.errors import Refused, try_later

MAX_KEY_CHARS = 255

_log = logging.getLogger("keepwell.http")
_NONCE_BYTES = 12


class Once:
    """One caller's use of one key. Nothing stored can be read without the caller's secret."""

    def __init__(self, handle: KeyHandle | ScopedHandle, secret: bytes, key: str) -> None:
        if not 0 < len(key) <= MAX_KEY_CHARS:
            raise InvalidInput(
                f"An Idempotency-Key has 1 to {MAX_KEY_CHARS} characters. Try a UUID."
            )
        self._root = hmac.digest(secret, key.encode(), "sha256")
        self._reply = Reply(handle, self._derived(b"slot"))
        self._cipher = AESGCM(self._derived(b"seal"))

    def answer(self, request: bytes, write: Callable[[], bytes], keep: bool) -> tuple[bytes, bool]:
        """The answer, and whether it is a replay. Without `keep`, a repeat is only refused."""
        request = self._derived(b"request" + request)
        if earlier := self._reply.claim(request):
            if earlier.request != request:
                message = "This Idempotency-Key was used for another request. Use a new one."
                raise Refused(422, InvalidInput(message))
            return self._opened(earlier.sealed), True
        try:
            answer = write()
        except KeepwellError:
            self._settle(None)
            raise
        nonce = os.urandom(_NONCE_BYTES)
        self._settle(nonce + self._cipher.encrypt(nonce, answer, None) if keep else b"")
        return answer, False

    def _opened(self, sealed: bytes | None) -> bytes:
        if sealed is None:
            raise try_later(
                409,
                "The first request with this Idempotency-Key has not ended. If that lasts, its"
                " server stopped: look whether the write was made, then use a new key.",
            )
        if not sealed:
            message = "This was done already, and its secret is shown only once. List the keys."
            raise Refused(409, InvalidInput(message))
        return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)

    def _settle(self, sealed: bytes | None) -> None:
        """The caller is owed the write's own outcome, whatever becomes of the copy."""
        try:
            self._reply.settle(sealed)
        except AccessDenied:
            pass  # The write ended the caller's own key, which therefore cannot ask again.
        except KeepwellError:
            _log.exception("an answer could not be kept for its idempotency key")

    def _derived(self, purpose: bytes) -> bytes:
        return hmac.digest(self._root, purpose, "sha256")
