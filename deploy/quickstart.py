"""Sets up .venv with pinned versions, then runs the demo or the tests.

    python3 deploy/quickstart.py demo [options of linesvc demo]
    python3 deploy/quickstart.py test [options of pytest]

Needs only Python 3.11 or later, and the package index the first time.
"""

import hashlib
import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = ROOT / "deploy" / "constraints.txt"
RECEIPT = VENV / "quickstart.txt"
OLDEST_PYTHON = (3, 11)


def main(arguments: "list[str]") -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("linesvc needs Python 3.11 or later; this is " + sys.version.split()[0])
    if arguments[:1] == ["demo"]:
        install(".")
        return run([str(PYTHON), "-m", "linesvc", *arguments], Path.cwd())
    if arguments[:1] == ["test"]:
        install(".[dev]")
        return run([str(PYTHON), "-m", "pytest", *arguments[1:]], ROOT)
    print(__doc__, file=sys.stderr)
    return 0 if arguments[:1] in (["-h"], ["--help"]) else 2


def install(target: str) -> None:
    """Does nothing if this target is already installed from the same pins in the same place."""
    inputs = CONSTRAINTS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + os.fsencode(ROOT)
    wanted = f"{hashlib.sha256(inputs).hexdigest()} {target}"
    usable = RECEIPT.exists() and PYTHON.exists()
    if usable and RECEIPT.read_text().startswith(wanted):  # ".[dev]" includes ".".
        return
    print(f"Installing linesvc into {VENV}. This takes a minute or two, once.", file=sys.stderr)
    if not usable:
        step(
            [sys.executable, "-m", "venv", str(VENV)],
            "Cannot make a virtual environment. On Debian or Ubuntu, install python3-venv.",
        )
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    step(
        [*pip, "--constraint", "deploy/constraints.txt", "--editable", target],
        "The installation failed; pip says why above. Without internet, see docs/install.md.",
    )
    RECEIPT.write_text(wanted)


def step(command: "list[str]", failure: str) -> None:
    # Standard output is kept for the program, which may be asked for JSON.
    if subprocess.call(command, cwd=ROOT, stdout=sys.stderr) != 0:
        sys.exit(failure)


def run(command: "list[str]", folder: Path) -> int:
    if os.name == "posix":  # Become the program, so that signals reach it.
        os.chdir(folder)
        os.execv(command[0], command)
    with subprocess.Popen(command, cwd=folder) as program:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # It gets Ctrl+C too, and stops by itself.
        return program.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
