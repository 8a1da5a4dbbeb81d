import pytest

from linesvc.files.atomic import replacing


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "new folder" / "recipe.toml"
    with replacing(path) as draft:
        draft.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half of the n")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in path.parent.iterdir()] == [(path.name, "old")]


def test_an_error_names_the_file_and_not_its_draft(tmp_path):
    with pytest.raises(OSError) as caught, replacing(tmp_path) as draft:
        draft.write_text("a folder is in the way")
    assert caught.value.filename == str(tmp_path)
