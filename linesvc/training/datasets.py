"""Reads a folder of pictures that people have sorted into classes, and its groups file."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.errors import InputError
from linesvc.domain.frame import Frame
from linesvc.domain.progress import Progress
from linesvc.files.csv_input import read_rows
from linesvc.files.pictures import pictures_in, read_frames

GOOD_NAMES = ("good", "ok", "normal")
MASK_NAMES = ("mask", "masks", "ground_truth", "groundtruth", "gt", "labels", "annotations")
MAX_PICTURES = 10_000

Notify = Callable[[str], None]
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Picture:
    """`name` is its path below the folder. Pictures of one `group` are never split."""

    path: Path
    name: str
    defective: bool
    group: int


def sorted_pictures(folder: Path, groups_file: Path | None, notify: Notify) -> list[Picture]:
    """The pictures in the folder's subfolders. Any subfolder that is not good is defective."""
    names = [path.relative_to(folder) for path in _list(folder, notify)]
    if not has_classes(folder):
        raise InputError(
            f"{folder}: no subfolder named {', '.join(GOOD_NAMES[:-1])} or {GOOD_NAMES[-1]}; "
            "put good pictures there, and defective ones in any other"
        )
    for name in names:
        if len(name.parts) == 1:
            notify(f"Skipped {folder / name}: it is in no class's subfolder")
        elif not _is_good(name.parts[0]) and any(map(_is_good, name.parts[1:-1])):
            raise InputError(f"{folder / name.parent}: a good folder inside a defective one")
    names = [name for name in names if len(name.parts) > 1]
    for subfolder, count in Counter(name.parts[0] for name in names).items():
        notify(f"{subfolder}: {count} pictures, {'good' if _is_good(subfolder) else 'defective'}")
    groups = _read_groups(groups_file, names, notify) if groups_file else range(len(names))
    return [
        Picture(folder / name, name.as_posix(), not _is_good(name.parts[0]), group)
        for name, group in zip(names, groups, strict=True)
    ]


def pictures_of_one_class(folder: Path, defective: bool, notify: Notify) -> list[Picture]:
    return [
        Picture(path, path.relative_to(folder).as_posix(), defective, group)
        for group, path in enumerate(_list(folder, notify))
    ]


def has_classes(folder: Path) -> bool:
    return folder.is_dir() and any(sub.is_dir() and _is_good(sub.name) for sub in folder.iterdir())


def read_each(
    pictures: Sequence[Picture],
    use: Callable[[str, Frame], _Result],
    progress: Progress,
    notify: Notify,
) -> Iterator[tuple[Picture, _Result]]:
    """Hand one frame at a time to `use`. Pass over those that raise an `InputError`."""

    def skip(error: InputError) -> None:
        notify(f"Skipped {error}")

    by_path = {picture.path: (done, picture) for done, picture in enumerate(pictures, 1)}
    for path, frame in read_frames(by_path, skip):
        done, picture = by_path[path]
        try:
            result = use(str(path), frame)
        except InputError as error:
            skip(error)
        else:
            yield picture, result
        progress("Reading pictures", done, len(pictures))


def classes_and_groups(pictures: Sequence[Picture]) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
    defective = np.array([picture.defective for picture in pictures], np.bool_)
    return defective, np.array([picture.group for picture in pictures], np.intp)


def _list(folder: Path, notify: Notify) -> list[Path]:
    """Without the masks that data sets keep beside their pictures, in a folder or by name."""
    paths, masks = [], Counter[Path]()
    for path in pictures_in(folder):
        name = path.relative_to(folder)
        if _is_mask(name):
            masks[name.parent] += 1
        else:
            paths.append(path)
    for subfolder, count in masks.items():
        notify(f"Left out {count} masks in {folder / subfolder}: they are no pictures of tires")
    if not paths:
        raise InputError(f"{folder}: no PNG, JPEG, BMP or TIFF pictures")
    if len(paths) > MAX_PICTURES:
        raise InputError(f"{folder}: {len(paths):,} pictures; the limit is {MAX_PICTURES:,}")
    return paths


def _is_mask(name: Path) -> bool:
    *folders, stem = (
        re.sub(r"[ -]", "_", part.strip().casefold()) for part in name.with_suffix("").parts
    )
    return any(each in MASK_NAMES for each in folders) or stem.endswith(("_mask", "_gt"))


def _is_good(subfolder: str) -> bool:
    return subfolder.strip().casefold() in GOOD_NAMES


def _read_groups(file: Path, names: Sequence[Path], notify: Notify) -> list[int]:
    """A row may give a picture's bare name, its path below the folder, or a longer path."""
    keys = [_key(name.as_posix()) for name in names]
    by_file_name = defaultdict(list)
    for index, key in enumerate(keys):
        by_file_name[key[-1]].append(index)
    listed: dict[int, str] = {}
    for row in read_rows(file, ("file", "group")):
        given, group = _key(row["file"]), unicodedata.normalize("NFKC", row["group"]).casefold()
        found = [
            index
            for index in by_file_name[given[-1]]
            if keys[index][-len(given) :] == given[-len(keys[index]) :]
        ]
        if len({keys[index] for index in found}) > 1:
            raise row.error(f"several pictures are named {row['file']}; give its subfolder too")
        for index in found:
            if listed.setdefault(index, group) != group:
                raise row.error(f"{row['file']} is already in group {listed[index]}")
    if not listed:
        raise InputError(f"{file}: names none of the pictures, such as {names[0].as_posix()}")
    if unlisted := [name.as_posix() for index, name in enumerate(names) if index not in listed]:
        notify(f"In no group of {file}: {len(unlisted)} of the pictures, such as {unlisted[0]}")
    # Numbered by their first picture, so that the rows' order and spelling do not move the folds.
    first: dict[str | int, int] = {}
    return [first.setdefault(listed.get(index, index), index) for index in range(len(names))]


def _key(path: str) -> tuple[str, ...]:
    return tuple(unicodedata.normalize("NFC", path).casefold().replace("\\", "/").split("/"))
