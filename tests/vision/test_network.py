import re

import numpy as np
import pytest

from linesvc.vision.network import network, weights_id
from linesvc.vision.tire.search import COLUMNS, RAYS


def test_a_value_that_is_no_number_is_an_error_and_not_an_answer():
    with pytest.raises(FloatingPointError):
        network("outline")(levels=np.full((1, RAYS, COLUMNS), np.nan, np.float32))


def test_the_hash_of_the_weights_follows_each_file(tmp_path, monkeypatch):
    monkeypatch.setattr("linesvc.vision.network.WEIGHTS", tmp_path)
    hashes = set()
    for name, content in (("a.onnx", b"1"), ("b.npz", b"2"), ("a.onnx", b"3")):
        (tmp_path / name).write_bytes(content)
        hashes.add(weights_id.__wrapped__())
    assert len(hashes) == 3 and all(re.fullmatch("[0-9a-f]{12}", each) for each in hashes)
