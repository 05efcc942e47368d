"""Making a write once, however often a request with the same `Idempotency-Key` arrives."""

import hmac
import os
from collections.abc import Callable
from contextlib import suppress

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from keepwell.domain.errors import AccessDenied, InvalidInput
from keepwell.handles.base import KeyHandle, ScopedHandle
from keepwell.handles.server_support import StoredResponse
from keepwell.http.errors import Refused, try_later

MAX_KEY_CHARS = 255

_NONCE_BYTES = 12


class IdempotentRequest:
    """One caller's use of one key. Nothing stored can be read without the caller's secret.

    Give it a handle from `all_or_nothing`. The answer then commits with the write, so a server
    that dies leaves both or neither.
    """

    def __init__(self, handle: KeyHandle | ScopedHandle, secret: bytes, key: str) -> None:
        if not 0 < len(key) <= MAX_KEY_CHARS:
            raise InvalidInput(
                f"An Idempotency-Key has 1 to {MAX_KEY_CHARS} characters. Try a UUID."
            )
        self._root = hmac.digest(secret, key.encode(), "sha256")
        self._reply = StoredResponse(handle, self._derived(b"slot"))
        self._cipher = AESGCM(self._derived(b"seal"))

    def answer(self, request: bytes, write: Callable[[], bytes], keep: bool) -> tuple[bytes, bool]:
        """The answer, and whether it is a replay. Without `keep`, a repeat is only refused."""
        request = self._derived(b"request" + request)
        if not self._reply.reserve():
            raise try_later(409, "The first request with this Idempotency-Key has not ended.")
        if earlier := self._reply.kept():
            if earlier.request != request:
                message = "This Idempotency-Key was used for another request. Use a new one."
                raise Refused(422, InvalidInput(message))
            return self._opened(earlier.sealed), True
        answer = write()
        nonce = os.urandom(_NONCE_BYTES)
        sealed = nonce + self._cipher.encrypt(nonce, answer, None) if keep else b""
        # A write that ended the caller's own key cannot be asked for again.
        with suppress(AccessDenied):
            self._reply.keep(request, sealed)
        return answer, False

    def _opened(self, sealed: bytes) -> bytes:
        if not sealed:
            message = "This was done already, and its secret is shown only once. List the keys."
            raise Refused(409, InvalidInput(message))
        return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)

    def _derived(self, purpose: bytes) -> bytes:
        return hmac.digest(self._root, purpose, "sha256")
