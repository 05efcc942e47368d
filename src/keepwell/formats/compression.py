"""Zstandard, which the standard library has from Python 3.14."""

import sys
from typing import BinaryIO, cast

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
ZSTD_ERRORS = (zstd.ZstdError, EOFError)


def open_zstd(file: BinaryIO) -> BinaryIO:
    """The content of a compressed file, unpacked as it is read."""
    return cast(BinaryIO, zstd.ZstdFile(file))
