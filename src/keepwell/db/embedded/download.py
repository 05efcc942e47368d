"""Installing conda packages without conda: `python -m ... PREFIX CHANNEL PACKAGE...`.

Progress goes to standard error, and the cause of a failure to standard output.
"""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from rattler import Gateway, VirtualPackage, install, solve


async def download(prefix: Path, channel: str, packages: list[str]) -> None:
    # Beside the prefix, so that files are linked into it and not copied.
    with TemporaryDirectory(dir=prefix.parent) as cache:
        print(f"Reading the list of packages of {channel}.", file=sys.stderr)
        gateway = Gateway(cache_dir=Path(cache, "lists"), show_progress=True)
        machine = VirtualPackage.detect()
        found = await solve([channel], packages, gateway=gateway, virtual_packages=machine)
        megabytes = sum(package.size or 0 for package in found) / 1e6
        print(f"Downloading {len(found)} packages, {megabytes:.0f} MB.", file=sys.stderr)
        await install(found, prefix, cache_dir=Path(cache, "packages"), show_progress=True)


if __name__ == "__main__":
    try:
        asyncio.run(download(Path(sys.argv[1]), sys.argv[2], sys.argv[3:]))
    except Exception as error:  # noqa: BLE001 (The library's errors have no common base.)
        print(" ".join(str(error).split()))
        sys.exit(1)
