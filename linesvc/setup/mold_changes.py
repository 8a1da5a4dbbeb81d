"""What a person can do about molds. Each writes the model or its names anew, and applies that."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from linesvc.app.signature import Signature
from linesvc.domain.errors import InputError
from linesvc.domain.place import Place
from linesvc.domain.progress import Progress
from linesvc.domain.values import Record
from linesvc.files.pictures import read_frame
from linesvc.files.scratch import scratch_folder
from linesvc.quality.same_place import FailingPlace
from linesvc.records.evidence_files import find_frame
from linesvc.setup.station_files import StationFiles
from linesvc.training.good_tires import KeptTire, keep
from linesvc.training.model_file import save_model, unpack_tires
from linesvc.training.molds.clustering import MIN_TIRES
from linesvc.training.tire_training import Training, add_molds, require_enough, train_on_tires
from linesvc.vision.surface.model import SurfaceModel
from linesvc.vision.surface.mold import Mold
from linesvc.vision.surface.recognition import MoldLibrary

LONGEST_VARYING_MM = 120.0
WIDEST_VARYING_MM = 60.0
MOST_VARYING = 4

_SAME_SIZE = 0.03  # One mold that is learned twice differs by far less.


@dataclass(frozen=True)
class MoldChanges:
    """Each method says what came of it, or raises `InputError` and changes nothing."""

    files: StationFiles
    signature: Signature
    progress: Progress

    def learn(self, tires: Sequence[KeptTire], names: Mapping[KeptTire, str]) -> str:
        """Each new mold gets the name that most of its tires have. The first make a new model."""
        model, recipe = self.files.model(), self.files.settings().recipe
        require_enough(len(tires))
        if model and not model.outdated:
            training = add_molds(model, tires, recipe, self.progress)
        else:
            training = train_on_tires(tires, recipe, self.progress, source="linesvc setup")
        given = {
            mold.name: Counter(names.get(tire, "") for tire in own).most_common(1)[0][0] or None
            for mold, own in _learned(training).items()
        }
        self._require_one_size(training.model, given)
        saved = self._apply(training.model, {"mold_names": given}, training)
        return f"{_in_words(training)} {saved}"

    def learn_change(self, mold_id: str, records: Sequence[Record]) -> str:
        """The mold as these tires show it takes the place of the old one, and keeps its name."""
        model, settings = self._model_with(mold_id), self.files.settings()
        with scratch_folder() as folder:
            tires = []
            for done, record in enumerate(records):
                self.progress("Reading tires", done, len(records))
                with suppress(InputError):
                    if path := find_frame(settings.station.data_dir, record):
                        tires.append(
                            keep(record.result_id, read_frame(path), settings.recipe, folder)
                        )
            require_enough(len(tires))
            training = add_molds(_without(model, [mold_id]), tires, settings.recipe, self.progress)
            new_ids = [mold.name for mold in _learned(training)]
            keys = {
                "mold_names": dict.fromkeys(new_ids, settings.surface.name_of(mold_id)),
                "other_side_molds": self._other_side({mold_id: new_ids}),
            }
            return f"{_in_words(training)} {self._apply(training.model, keys, training)}"

    def let_vary(self, found: FailingPlace) -> str:
        molds = self._model_with(found.mold).library.molds
        (varying,) = (mold.varying for mold in molds if mold.name == found.mold)
        places = (*varying, *found.beyond(varying))
        if any(p.length_mm > LONGEST_VARYING_MM or p.width_mm > WIDEST_VARYING_MM for p in places):
            raise InputError(
                f"A place that is not checked may be {LONGEST_VARYING_MM:g} by "
                f"{WIDEST_VARYING_MM:g} mm at most. Learn the change instead."
            )
        if len(places) > MOST_VARYING:
            raise InputError(f"A mold may have {MOST_VARYING} places that vary. Learn the change.")
        return self.set_varying(found.mold, places)

    def set_varying(self, mold_id: str, places: tuple[Place, ...]) -> str:
        model = self._model_with(mold_id)
        molds = (
            replace(mold, varying=places) if mold.name == mold_id else mold
            for mold in model.library.molds
        )
        return self._apply(replace(model, library=MoldLibrary(tuple(molds))), {})

    def rename(self, old: str, new: str) -> str:
        """With another mold's name, the two are merged. With none, each goes by its ID again."""
        policy, ids = self.files.settings().surface, self._ids_named(old)
        retired = (mold_id for mold_id, name in (policy.mold_names or {}).items() if name == old)
        given = dict.fromkeys(sorted({*ids, *retired}), new or None)
        self._require_one_size(model := self._model_with(ids[0]), given)
        saved = self.files.change(self.signature, {"surface": {"mold_names": given}})
        if new == old or all(policy.name_of(mold.name) != new for mold in model.library.molds):
            return saved
        return f"Merged into {new}: they count as one, and a tire may look like either. {saved}"

    def retire(self, name: str) -> str:
        ids = self._ids_named(name)
        keys = {"other_side_molds": self._other_side(dict.fromkeys(ids, ()))}
        return self._apply(_without(self._model_with(ids[0]), ids), keys)

    def _require_one_size(self, model: SurfaceModel, given: Mapping[str, str | None]) -> None:
        """Two sizes under one name are a slip in typing, and would be retired together."""
        name_of, molds = self.files.settings().surface.name_of, model.library.molds
        names = {mold.name: given.get(mold.name, name_of(mold.name)) for mold in molds}
        for one, other in itertools.permutations(molds, 2):
            merged = (name := given.get(one.name)) and names[other.name] == name
            if merged and not np.allclose(one.size_mm, other.size_mm, rtol=_SAME_SIZE):
                raise InputError(f"Nothing changed: {name} is a mold of another size.")

    def _ids_named(self, name: str) -> list[str]:
        model, policy = self.files.model(), self.files.settings().surface
        molds = model.library.molds if model else ()
        if ids := [mold.name for mold in molds if policy.name_of(mold.name) == name]:
            return ids
        raise InputError(f"Nothing changed: the model no longer has the mold {name}.")

    def _model_with(self, mold_id: str) -> SurfaceModel:
        model = self.files.model()
        if model and any(mold.name == mold_id for mold in model.library.molds):
            return model
        raise InputError(f"Nothing changed: the model no longer has the mold {mold_id}.")

    def _other_side(self, successors: Mapping[str, Sequence[str]]) -> list[str] | None:
        listed = self.files.settings().surface.other_side_molds or ()
        return [new for old in listed for new in successors.get(old, [old])] or None

    def _apply(
        self, model: SurfaceModel, keys: Mapping[str, Any], training: Training | None = None
    ) -> str:
        self.progress("Applying the model", 0, 1)
        with self._kept_tires() as (folder, kept):
            kept |= {mold.name: own for mold, own in training.learned.items()} if training else {}
            save_model(model, path := folder / "new.model", kept)
            return self.files.change(self.signature, {"surface": keys}, model=path)

    @contextmanager
    def _kept_tires(self) -> Iterator[tuple[Path, dict[str, list[KeptTire]]]]:
        """Those in the present model's file, which the next must keep too."""
        model, path = self.files.model(), self.files.settings().surface.model
        with scratch_folder() as folder:
            yield (
                folder,
                unpack_tires(path, folder) if path and model and not model.outdated else {},
            )


def _without(model: SurfaceModel, ids: Sequence[str]) -> SurfaceModel:
    molds = tuple(mold for mold in model.library.molds if mold.name not in ids)
    return replace(model, library=MoldLibrary(molds))


def _learned(training: Training) -> dict[Mold, list[KeptTire]]:
    if not training.learned:
        raise InputError(
            f"Nothing was learned: no {MIN_TIRES} of these tires are sound, alike and new to the "
            "model. Wait for more."
        )
    return training.learned


def _in_words(training: Training) -> str:
    molds, tires = len(training.learned), sum(map(len, training.learned.values()))
    left_out = f" {len(training.damaged)} that look damaged were left out." * bool(training.damaged)
    return f"Learned {molds} mold{'s' * (molds > 1)} from {tires} tires.{left_out}"
