"""A fingerprint of source code, for caches that must not outlive the code that filled them."""

import ast
import functools
import hashlib
from pathlib import Path

_ROOT = Path(__file__).parents[2]


def fingerprint(source: Path) -> str:
    """Changes with a source file, and with any of ours that it imports, however indirectly."""
    digests: dict[Path, bytes] = {}
    waiting = [source]
    while waiting:
        if (path := waiting.pop()) not in digests:
            digests[path], imported = _read(path)
            waiting += imported
    return hashlib.sha256(b"".join(sorted(digests.values()))).hexdigest()


@functools.cache
def _read(source: Path) -> tuple[bytes, list[Path]]:
    code = source.read_bytes()
    modules = [
        _ROOT.joinpath(*name.split("."))
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(("linesvc", "sim"))
        for name in (f"{node.module}", *(f"{node.module}.{each.name}" for each in node.names))
    ]
    files = (file for each in modules for file in (each.with_suffix(".py"), each / "__init__.py"))
    return hashlib.sha256(code).digest(), [file for file in files if file.is_file()]
