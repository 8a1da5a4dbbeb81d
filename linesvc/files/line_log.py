"""A file that only grows, by one line at a time."""

import os
from pathlib import Path

from linesvc.files.atomic import replacing


def read_lines(path: Path) -> list[bytes]:
    """None, if there is no file yet."""
    try:
        return path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    except FileNotFoundError:
        return []


def append_line(path: Path, line: bytes) -> None:
    """On the disk when this returns. Raises `OSError`."""
    with path.open("ab+") as file:
        file.seek(max(file.tell() - 1, 0))
        # A line that a power cut left unfinished must not spoil this one.
        start = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(start + line + b"\n")
        file.flush()
        os.fsync(file.fileno())


def restore_lines(saved: Path, path: Path) -> None:
    """Put a backup's lines ahead of any written since."""
    with replacing(path) as draft:
        lines = dict.fromkeys(read_lines(saved) + read_lines(path))
        draft.write_bytes(b"".join(line + b"\n" for line in lines))
