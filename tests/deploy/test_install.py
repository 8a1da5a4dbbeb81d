"""The installers, with no package index. CI also packs and installs the real thing."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

from deploy import offline, quickstart


def test_every_dependency_is_pinned():
    def name(requirement):
        return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")

    project = tomllib.loads((quickstart.ROOT / "pyproject.toml").read_text())["project"]
    needed = project["dependencies"] + project["optional-dependencies"]["dev"]
    pins = [line for line in quickstart.CONSTRAINTS.read_text().splitlines() if "==" in line]
    assert set(map(name, needed)) <= set(map(name, pins))


def test_quickstart_installs_once_and_passes_its_arguments_on(tmp_path, monkeypatch):
    steps, runs = [], []
    monkeypatch.setattr(quickstart, "RECEIPT", tmp_path / "receipt")
    monkeypatch.setattr(quickstart, "PYTHON", Path(sys.executable))
    monkeypatch.setattr(quickstart, "step", lambda command, _: steps.append(command[-1]))
    monkeypatch.setattr(quickstart, "run", lambda command, _: runs.append(command[2:]))
    for arguments in (["demo"], ["demo", "--tires", "5"], ["test", "-x"], ["demo"], ["test"]):
        quickstart.main(arguments)
    assert steps == [str(quickstart.VENV), ".", ".[dev]"]
    assert runs[1:3] == [["linesvc", "demo", "--tires", "5"], ["pytest", "-x"]]
    assert quickstart.main(["dmeo"]) == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"python": "3.99"}, "pack again with --for"),
        ({"sha256": {"a.whl": "0" * 64}}, "a.whl is missing or damaged"),
        ({"sha256": {"b.whl": "0" * 64}}, "b.whl is missing or damaged"),
    ],
)
def test_a_bad_wheelhouse_leaves_the_installed_program_alone(tmp_path, change, message):
    house, installed = tmp_path / "wheelhouse", tmp_path / "program" / "venv" / "working"
    (house / "wheels").mkdir(parents=True)
    (house / "wheels" / "a.whl").write_text("cut sh")
    installed.mkdir(parents=True)
    manifest = {"system": offline.THIS_SYSTEM, "python": offline.THIS_PYTHON, "sha256": {}}
    (house / offline.MANIFEST).write_text(json.dumps(manifest | change))
    command = [
        sys.executable,
        shutil.copy(offline.__file__, house),
        "install",
        tmp_path / "program",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, installed.exists()) == (1, True)
    assert message in result.stderr


def _wheel(folder, name, files, requires=()):
    path, about = folder / f"{name}-1-py3-none-any.whl", f"{name}-1.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        fields = ["Metadata-Version: 2.1", f"Name: {name}", "Version: 1"]
        fields += [f"Requires-Dist: {each}" for each in requires]
        wheel.writestr(f"{about}/METADATA", "\n".join(fields) + "\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{about}/RECORD", "")
        for member, text in files.items():
            wheel.writestr(member, text)


@pytest.mark.parametrize(
    ("line_pc", "needed"),
    [
        (("windows", "3.11", False), {"web>=2", "tls", "colors", "backport"}),
        (("linux", "3.13", True), {"web>=2", "tls", "signals", "ua"}),
    ],
)
def test_what_is_packed_depends_on_the_line_pc_and_not_on_this_one(tmp_path, line_pc, needed):
    ours = ["Web[secure]>=2", "colors; sys_platform == 'win32'", "ua; extra == 'opcua'"]
    _wheel(tmp_path, "linesvc", {}, [*ours, "lint; extra == 'dev'"])
    theirs = ["backport; python_version < '3.12'", "signals; os_name == 'posix'"]
    _wheel(tmp_path, "web", {}, [*theirs, "tls; extra == 'secure'"])
    assert offline.needs(tmp_path, *line_pc) == needed


def _install(tmp_path, program_text):
    """Installs a tiny `linesvc`, and pip, with the pip that comes with Python."""
    house = Path(tempfile.mkdtemp(dir=tmp_path))
    for folder in ("wheels", "deploy", "docs"):
        (house / folder).mkdir()
    ensurepip = pytest.importorskip("ensurepip")
    bundled = [Path(ensurepip.__file__).with_name("_bundled"), Path("/usr/share/python-wheels")]
    shutil.copy(next(pip for each in bundled for pip in each.glob("pip-*.whl")), house / "wheels")
    script = {"linesvc-1.dist-info/entry_points.txt": "[console_scripts]\nlinesvc = tiny:main\n"}
    _wheel(house / "wheels", "linesvc", script | {"tiny.py": program_text})
    sums = {wheel.name: offline.sha256(wheel) for wheel in (house / "wheels").iterdir()}
    manifest = {"system": offline.THIS_SYSTEM, "python": offline.THIS_PYTHON, "sha256": sums}
    (house / offline.MANIFEST).write_text(json.dumps(manifest))
    installer = shutil.copy(offline.__file__, house)
    command = [sys.executable, installer, "install", tmp_path / "program"]
    return subprocess.run(command, capture_output=True, text=True)


def test_an_upgrade_that_cannot_start_leaves_the_old_program_whole(tmp_path):
    assert _install(tmp_path, "def main(): print('old')").returncode == 0
    result = _install(tmp_path, "import a_missing_runtime")
    assert (result.returncode, "back in place" in result.stderr) == (1, True)
    (program,) = (tmp_path / "program" / "venv").glob("*/linesvc*")
    assert subprocess.check_output([program], text=True).strip() == "old"
    assert {each.name for each in program.parents[2].iterdir()} == {"venv", "deploy", "docs"}


@pytest.mark.parametrize("succeeds", [True, False])
def test_an_upgrade_after_a_power_cut_falls_back_on_the_last_whole_program(tmp_path, succeeds):
    for name in ("venv.old/whole", "venv/half"):
        (tmp_path / name).mkdir(parents=True)
    with suppress(KeyboardInterrupt), offline.kept_until_replaced(tmp_path / "venv"):
        (tmp_path / "venv" / "new").mkdir(parents=True)
        if not succeeds:
            raise KeyboardInterrupt
    assert [*tmp_path.glob("*/*")] == [tmp_path / "venv" / ("new" if succeeds else "whole")]
