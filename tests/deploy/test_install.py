"""The installers, with no package index. CI also packs and installs the real thing."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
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
