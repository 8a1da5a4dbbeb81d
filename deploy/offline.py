"""Installs linesvc on a PC with no internet. Needs only Python 3.11 or later.

python3 deploy/offline.py pack --for windows --python 3.12     on a connected machine
python wheelhouse/offline.py install C:\\linesvc                on the line PC
"""

import argparse
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

HERE = Path(__file__).resolve().parent
THIS_PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
THIS_SYSTEM = platform.system().lower()
MANIFEST = "wheelhouse.json"
# Linux means glibc 2.28 or later: Debian 10, Ubuntu 20.04, RHEL 8.
PLATFORM_TAGS = {
    "windows": ["win_amd64"],
    "linux": ["manylinux2014_x86_64", *(f"manylinux_2_{n}_x86_64" for n in range(17, 29))],
}
MARKERS = {
    "windows": {
        "os_name": "nt",
        "sys_platform": "win32",
        "platform_system": "Windows",
        "platform_machine": "AMD64",
    },
    "linux": {
        "os_name": "posix",
        "sys_platform": "linux",
        "platform_system": "Linux",
        "platform_machine": "x86_64",
    },
}
# Not "python pip.whl/pip": on Windows, a program of that name refuses to install pip.
RUN_PIP = (
    "import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); "
    "runpy.run_module('pip', run_name='__main__')"
)


def pack(system: str, python: str, out: Path, opcua: bool) -> None:
    if not (HERE.parent / "pyproject.toml").is_file():
        sys.exit("pack runs from the source tree: python3 deploy/offline.py pack")
    if out.exists() and any(out.iterdir()):
        sys.exit(f"{out} is not empty. Remove it, or name another folder with --out.")
    with tempfile.TemporaryDirectory() as scratch:
        wheels, pins = Path(scratch, "wheels"), Path(scratch, "pins.txt")
        lines = (HERE / "constraints.txt").read_text(encoding="utf-8").splitlines()
        pins.write_text("\n".join(line.partition(";")[0] for line in lines), encoding="utf-8")
        pip("wheel", "--no-deps", "--wheel-dir", str(wheels), str(HERE.parent))
        # pip judges "only on Windows" and "only before Python 3.12" by the machine that it runs
        # on. So it is asked for each package by name, until the wheels need no more.
        asked: set[str] = set()
        while wanted := {"pip", *needs(wheels, system, python, opcua)} - asked:
            pip(
                "download",
                *("--no-deps", "--only-binary", ":all:", "--python-version", python),
                *(f"--platform={tag}" for tag in PLATFORM_TAGS[system]),
                *("--dest", str(wheels), "--constraint", str(pins), *sorted(wanted)),
            )
            asked |= wanted
        shutil.copytree(wheels, out / "wheels")
    for folder in ("deploy", "docs"):
        shutil.copytree(HERE.parent / folder, out / folder, ignore=shutil.ignore_patterns("__*"))
    shutil.copy(__file__, out)
    sums = {wheel.name: sha256(wheel) for wheel in sorted((out / "wheels").iterdir())}
    manifest = {"format": 1, "system": system, "python": python, "sha256": sums}
    (out / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
    print(f"Packed {len(sums)} wheels for Python {python} on {system} (x86-64) into {out}.")
    print("Copy that folder to the line PC, and run there: python offline.py install FOLDER")


def needs(wheels: Path, system: str, python: str, opcua: bool) -> set[str]:
    """What the wheels in this folder require on the line PC."""
    from pip._vendor.packaging.requirements import Requirement  # Only packing has pip.
    from pip._vendor.packaging.utils import canonicalize_name

    line_pc = {**MARKERS[system], "python_version": python, "python_full_version": f"{python}.0"}
    requires = {}
    for wheel in wheels.glob("*.whl"):
        (package,) = metadata.distributions(path=[str(wheel)])
        requires[canonicalize_name(package.name)] = list(map(Requirement, package.requires or ()))
    parts = [(name, "") for name in requires] + [(canonicalize_name("linesvc"), "opcua")] * opcua
    needed = set()
    for name, extra in parts:  # It grows by each extra that is asked for.
        for each in requires.get(name, ()):
            if each.marker is None or each.marker.evaluate({**line_pc, "extra": extra}):
                needed.add(f"{canonicalize_name(each.name)}{each.specifier}")
                parts += {(canonicalize_name(each.name), one) for one in each.extras} - set(parts)
    return needed


def install(target: Path) -> None:
    """Writes only `venv`, `deploy` and `docs` in `target`, so an upgrade touches nothing else."""
    wheels = verified_wheels()
    target = target.resolve()
    if target == HERE:
        sys.exit("Install into a folder of its own, not into this one.")
    programs = target / "venv" / ("Scripts" if os.name == "nt" else "bin")
    own_pip = next(wheel for wheel in wheels if wheel.name.startswith("pip-"))
    options = ["--isolated", "--disable-pip-version-check", "install", "--quiet", "--no-index"]
    print(f"Installing {len(wheels)} packages into {target} ...", flush=True)
    with kept_until_replaced(target / "venv"):
        # Without pip, because Debian ships that part of venv separately. Ours runs from its wheel.
        venv.create(target / "venv", symlinks=os.name != "nt")
        run_pip: list[str | Path] = [programs / "python", "-I", "-c", RUN_PIP, own_pip]
        subprocess.run([*run_pip, *options, *wheels], check=True)
        # The help loads every command, and so each library that a missing runtime would break.
        subprocess.run([programs / "linesvc", "--help"], check=True, stdout=subprocess.PIPE)
        subprocess.run([programs / "linesvc", "--version"], check=True)
    for folder in ("deploy", "docs"):
        shutil.copytree(HERE / folder, target / folder, dirs_exist_ok=True)
    print(f"Installed. Try: {programs / 'linesvc'} demo")


@contextmanager
def kept_until_replaced(folder: Path) -> Iterator[None]:
    """A venv cannot be moved, so the new one is built in place while the old one stands aside."""
    aside, trash = folder.with_suffix(".old"), folder.with_suffix(".trash")

    def discard(path: Path) -> None:
        shutil.rmtree(trash, ignore_errors=True)
        if path.exists():
            path.rename(trash)  # At a stroke, so that no half of it is ever taken for the whole.
            shutil.rmtree(trash, ignore_errors=True)

    if aside.exists():  # The power failed during an upgrade.
        discard(folder)
    elif folder.exists():
        try:
            folder.rename(aside)
        except PermissionError:
            sys.exit(f"{folder} is in use or not yours. Stop the service, and be an administrator.")
    try:
        yield
    except BaseException:
        discard(folder)
        if aside.exists():
            aside.rename(folder)
            print("The program that was installed before is back in place.", file=sys.stderr)
        raise
    discard(aside)


def verified_wheels() -> list[Path]:
    """Checked before anything is touched, so that a bad copy cannot break a working station."""
    if not (HERE / MANIFEST).is_file():
        sys.exit(
            "install runs from the folder that pack made: python wheelhouse/offline.py install"
        )
    manifest = json.loads((HERE / MANIFEST).read_text(encoding="utf-8"))
    if (manifest["system"], manifest["python"]) != (THIS_SYSTEM, THIS_PYTHON):
        sys.exit(
            f"This folder is for Python {manifest['python']} on {manifest['system']}. "
            f"For this PC, pack again with --for {THIS_SYSTEM} --python {THIS_PYTHON}."
        )
    wheels = [HERE / "wheels" / name for name in manifest["sha256"]]
    for wheel in wheels:
        if not wheel.is_file() or sha256(wheel) != manifest["sha256"][wheel.name]:
            sys.exit(f"{wheel} is missing or damaged. Copy the folder again.")
    return wheels


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def pip(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    packing = commands.add_parser("pack", help="gather every wheel into one folder")
    packing.add_argument("--for", dest="system", choices=PLATFORM_TAGS, required=True)
    packing.add_argument("--python", default=THIS_PYTHON, help="the line PC's version, as 3.12")
    packing.add_argument("--out", type=Path, default=Path("wheelhouse"))
    packing.add_argument("--opcua", action="store_true", help="include the OPC UA server")
    installing = commands.add_parser("install", help="install or upgrade from that folder")
    installing.add_argument("folder", type=Path, help="where the program goes")
    options = parser.parse_args()
    try:
        if options.command == "pack":
            python = ".".join(options.python.split(".")[:2])
            pack(options.system, python, options.out, options.opcua)
        else:
            install(options.folder)
    except subprocess.CalledProcessError:
        sys.exit(f"{options.command} failed; the messages above say why.")
    except OSError as error:
        sys.exit(f"{options.command} failed: {error}")


if __name__ == "__main__":
    main()
