"""Keeps what the pages show of molds up to date, without making a page wait."""

from dataclasses import dataclass, field
from pathlib import Path

from linesvc.domain.progress import Progress
from linesvc.quality.same_place import FailingPlace
from linesvc.setup.jobs import Jobs
from linesvc.setup.mold_tally import MoldCount, Tally, Trial
from linesvc.setup.station_files import StationFiles
from linesvc.setup.waiting_molds import WaitingMold, WaitingMolds
from linesvc.vision.surface.model import SurfaceModel
from linesvc.vision.surface.mold import Mold


@dataclass(frozen=True)
class NamedMold:
    """What people count as one mold. The model may have learned it more than once."""

    name: str
    learned: tuple[Mold, ...]
    count: MoldCount


@dataclass(frozen=True)
class Overview:
    model: SurfaceModel | None = None
    molds: list[NamedMold] = field(default_factory=list)
    waiting: list[WaitingMold] = field(default_factory=list)
    failing: list[FailingPlace] = field(default_factory=list)
    trial: Trial = field(default_factory=Trial)


class Survey:
    """`overview` is None until the first round has ended. `rounds` says how the latest fares."""

    def __init__(self, files: StationFiles, scratch: Path) -> None:
        self.overview: Overview | None = None
        self.rounds = Jobs()
        self.trouble = ""
        self.tally = Tally()
        self._files = files
        self._waiting = WaitingMolds(scratch)

    def refresh(self) -> None:
        """Start a round, unless one is under way."""
        if not self.rounds.busy:
            last = self.rounds.latest
            self.trouble = last.words if last and not last.ok else ""
            self.rounds.start("Reading the records", self._go_round)

    def _go_round(self, progress: Progress) -> str:
        settings, model = self._files.settings(), self._files.model()
        self.tally.update(settings.station.data_dir)
        self._waiting.update(settings, model, progress)
        known = {mold.name: mold for mold in model.library.molds} if model else {}
        name_of, named = settings.surface.name_of, []
        for name in sorted(set(map(name_of, known)), key=str.casefold):
            learned = tuple(mold for mold in known.values() if name_of(mold.name) == name)
            # Also those that it was learned as before.
            counts = (count for mold, count in self.tally.molds.items() if name_of(mold) == name)
            named.append(NamedMold(name, learned, sum(counts, MoldCount())))
        failing = [
            each
            for each in self.tally.places.failing()
            if each.mold in known and each.beyond(known[each.mold].varying)
        ]
        trial = self.tally.trials[model.id] if model else Trial()
        self.overview = Overview(model, named, self._waiting.molds, failing, trial)
        return ""
