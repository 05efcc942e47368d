"""Zstandard, which the standard library has from Python 3.14."""

import io
import sys
from typing import Any, BinaryIO, cast

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


def open_zstd(file: BinaryIO) -> BinaryIO:
    """The content of a compressed file, unpacked as it is read. It ends at the first damage."""
    return cast(BinaryIO, _Unpacked(file))


def unpacking_fault(content: BinaryIO) -> str | None:
    """Why `content` ended early, if it did."""
    return content.fault if isinstance(content, _Unpacked) else None


class _Unpacked(io.RawIOBase):
    """Raising at the damage would lose whatever sound text a buffer above had read ahead."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.seek(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if offset or whence != io.SEEK_SET:
            raise io.UnsupportedOperation("Compressed content can only be read from its start.")
        self._file.seek(0)
        self._content = zstd.ZstdFile(self._file)
        self.fault: str | None = None
        return 0

    def readinto(self, buffer: Any) -> int:
        try:
            return 0 if self.fault else self._content.readinto1(buffer)
        except (zstd.ZstdError, EOFError) as error:
            self.fault = str(error)
            return 0
