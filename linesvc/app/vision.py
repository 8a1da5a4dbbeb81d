"""The worker's inspector, and the surface models that the tires under way may ask for."""

import functools
from contextlib import suppress

from linesvc.domain.errors import InputError
from linesvc.domain.findings import Findings
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Recipe
from linesvc.records.versions import VersionStore
from linesvc.station.messages import Inspect, Prepare, Prepared
from linesvc.training.model_file import load_model
from linesvc.vision.burst import Developed
from linesvc.vision.inspector import Inspector
from linesvc.vision.surface.model import SurfaceModel

_MODELS_HELD = 3  # The one in force, the one before it, and the next.


class Vision:
    """Each order names its model, so no tire can get another."""

    def __init__(self, store: VersionStore) -> None:
        self._store = store
        self._model = functools.lru_cache(_MODELS_HELD)(self._load)
        self._inspector = Inspector(Recipe(), None)
        self._inspector.warm_up()
        self._latest_burst: Frame | None = None
        with suppress(InputError):  # Then each tire says so.
            if (latest := store.latest()) and latest.model:
                self._model(latest.model)

    def inspect(self, frame: Frame, order: Inspect) -> Findings:
        criteria = order.criteria
        model = self._model(criteria.model) if criteria.model else None
        self._inspector.use(criteria.recipe, model, criteria.surface)
        self._latest_burst = None
        findings = self._inspector.inspect(frame, order.size)
        if frame.later:  # One picture is quick to develop again, and its buffer is used again.
            self._latest_burst = frame
        return findings

    def developed(self, frame: Frame) -> Developed | None:
        """If it is the burst that was inspected last, the evidence need not do that work again."""
        return self._inspector.developed if frame is self._latest_burst else None

    def prepare(self, order: Prepare) -> Prepared:
        """Another thread may call it while tires are inspected."""
        try:
            self._model(order.model)
        except Exception as error:  # A bad model must cost no tire.
            return Prepared(order.model, str(error) or repr(error))
        return Prepared(order.model)

    def _load(self, model_id: str) -> SurfaceModel:
        model = load_model(self._store.model_path(model_id))
        if model.id != model_id:
            raise InputError("the model's file changed while it was being applied")
        Inspector(Recipe(), model).warm_up()
        return model
