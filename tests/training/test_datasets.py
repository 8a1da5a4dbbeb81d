import pytest

from linesvc.domain.errors import InputError
from linesvc.training.datasets import sorted_pictures
from tests.training.samples import write_close_up


def folder_with(tmp_path, *names):
    for name in names:
        path = tmp_path / "set" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return tmp_path / "set"


def groups_from(tmp_path, rows):
    folder = folder_with(tmp_path, "bad/a.png", "bad/b.png", "ok/a.png", "ok/é.png")
    file = tmp_path / "groups.csv"
    file.write_text(f"file,group\n{rows}", encoding="utf-8")
    return [picture.group for picture in sorted_pictures(folder, file, print)]


def test_classes_are_taken_as_people_name_them(tmp_path):
    names = "OK/a.JPG", "Normal/may/b.tif", "not good/c.png", "OK/Thumbs.db", "x.png", "OK/._a.JPG"
    notes = []
    pictures = sorted_pictures(folder_with(tmp_path, *names), None, notes.append)
    classes = {picture.name: picture.defective for picture in pictures}
    assert classes == {"OK/a.JPG": False, "Normal/may/b.tif": False, "not good/c.png": True}
    assert any("x.png" in note for note in notes)


@pytest.mark.parametrize(
    ("names", "why"),
    [
        (["fine/a.png", "bad/b.png"], "no subfolder named good, ok or normal"),
        (["good/a.png", "june/good/b.png"], "a good folder inside a defective one"),
        (["good/notes.txt"], "no PNG"),
    ],
)
def test_a_folder_that_would_be_misread_is_refused(tmp_path, names, why):
    with pytest.raises(InputError, match=why):
        sorted_pictures(folder_with(tmp_path, *names), None, print)


@pytest.mark.parametrize("spelling", ["ok/é.png", "OK\\É.PNG", "é.png", "C:\\my\\set\\ok\\é.png"])
def test_a_group_finds_its_picture_however_the_path_is_written(tmp_path, spelling):
    assert groups_from(tmp_path, f"bad/b.png,x\n{spelling},X\n") == [0, 1, 2, 1]


@pytest.mark.parametrize(
    ("rows", "why"),
    [
        ("a.png,1", "line 2: several pictures"),
        ("b.png,1\nbad/b.png,2", "line 3: .* already in group 1"),
        ("c.png,1", "names none"),
    ],
)
def test_an_unclear_groups_file_is_refused(tmp_path, rows, why):
    with pytest.raises(InputError, match=why):
        groups_from(tmp_path, rows)


def test_masks_beside_the_classes_are_left_out_with_a_word(tmp_path):
    for name in ("good/1", "crack/2", "crack/2_mask", "Ground Truth/crack/2", "mask/2"):
        write_close_up(tmp_path / f"{name}.png", 0, cracked=False)
    notes = []
    pictures = sorted_pictures(tmp_path, None, notes.append)
    assert [picture.name for picture in pictures] == ["crack/2.png", "good/1.png"]
    assert sum("Left out 1 masks" in note for note in notes) == 3
