"""Keeps each tire's pictures without ever making a verdict wait.

One thread cuts the small pictures out of a frame and another writes, so that a stalled disk
holds up a few kilobytes for each tire instead of its whole frame.
"""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic, Self, TypeVar

from linesvc.config.evidence import EvidenceConfig
from linesvc.domain import clock, faults
from linesvc.domain.faults import Fault, FaultError
from linesvc.domain.frame import Frame
from linesvc.domain.lettering import IN_ENGLISH, Lettering
from linesvc.domain.recipe import Recipe
from linesvc.domain.values import Record, Verdict
from linesvc.files.pictures import suffix_for
from linesvc.records.evidence_files import (
    bundle_path,
    evidence_root,
    frame_path,
    is_suspect,
    sidewall_path,
)
from linesvc.records.evidence_pictures import encode_frame, make_bundle
from linesvc.records.expiry_clock import ExpiryClock
from linesvc.records.new_molds import NewMolds
from linesvc.records.retention import Archive
from linesvc.records.sidewall_picture import encode_sidewall
from linesvc.vision.burst import Developed, develop

_UNCUT_BYTES = 21_000_000
_FRAME_BYTES = 31_000_000
_BUNDLE_BYTES = 32_000_000
_SWEEP_EVERY_S = 3600.0
_READ_CLOCK_EVERY_S = 5.0
_ALARM_STANDS_S = 10.0
_FLUSH_S = 2.0
# Compressing halves a frame for seven times the work: worth it only with time between tires.
_UNHURRIED_GAP_S = 0.8

_T = TypeVar("_T")


class _Queue(Generic[_T]):
    """Bounded in bytes, though it takes any two items, since one burst can fill it.

    The caller holds the lock.
    """

    def __init__(self, limit_bytes: int) -> None:
        self._limit_bytes = limit_bytes
        self._size_bytes = 0
        self._items: deque[tuple[_T, int]] = deque()

    def __len__(self) -> int:
        return len(self._items)

    def offer(self, item: _T, size_bytes: int, share: float = 1.0) -> bool:
        if len(self._items) >= 2 and self._size_bytes + size_bytes > share * self._limit_bytes:
            return False
        self._items.append((item, size_bytes))
        self._size_bytes += size_bytes
        return True

    def take(self) -> _T:
        item, size_bytes = self._items.popleft()
        self._size_bytes -= size_bytes
        return item


@dataclass(frozen=True)
class _Pictured:
    record: Record
    frame: Frame
    recipe: Recipe
    developed: Developed | None
    unhurried: bool
    new_mold: bool = False

    @property
    def shown(self) -> Frame:
        """Where the inspection found no tire, or had no time to, one shot must do."""
        findings = self.record.findings
        return self.frame if findings and findings.tire else self.frame.shots[0]


class EvidenceWriter:
    """`on_health` hears from the writer's threads when pictures are lost, and None on recovery.

    `on_warnings` hears all that stand, whenever they change.
    """

    def __init__(
        self,
        data_dir: Path,
        config: EvidenceConfig,
        recipe: Recipe,
        on_health: Callable[[FaultError | None], None],
        on_warnings: Callable[[tuple[FaultError, ...]], None] = lambda _: None,
        lettering: Lettering = IN_ENGLISH,
    ) -> None:
        self._lettering = lettering
        self._data_dir = data_dir
        self._config = config
        self._recipe = recipe.for_product("")
        self._on_health = on_health
        self._on_warnings = on_warnings
        self._warned: list[Fault] | None = None
        self._expiry = ExpiryClock(evidence_root(data_dir), datetime.now(UTC))
        self._new_molds = NewMolds(evidence_root(data_dir))
        self._changed = threading.Condition()
        self._uncut = _Queue[_Pictured](_UNCUT_BYTES)
        self._frames = _Queue[_Pictured](_FRAME_BYTES)
        self._bundles = _Queue[tuple[Path, bytes]](_BUNDLE_BYTES)
        self._cutter = threading.Thread(target=self._cut, name="evidence-cut", daemon=True)
        self._writer = threading.Thread(target=self._write, name="evidence-write", daemon=True)
        self._cutting = self._writing = True
        self._passed = 0
        self._submitted_s = self._written_s = self._lost_s = -float("inf")
        self._loss: FaultError | None = None
        self._announced = False

    def __enter__(self) -> Self:
        self._cutter.start()
        self._writer.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Finish what is queued, unless the disk is stuck."""
        with self._changed:
            self._cutting = False
            self._changed.notify_all()
        self._writer.join(_FLUSH_S)
        self._cutter.join(_FLUSH_S)

    def submit(
        self,
        record: Record,
        frame: Frame,
        recipe: Recipe | None = None,
        developed: Developed | None = None,
    ) -> None:
        """Never blocks. The frame's pixels must not change. `recipe` is the tire's own.

        Nor must those of `developed`, which is the frame's if the caller has that at hand.
        """
        gap_s, self._submitted_s = clock.now_s() - self._submitted_s, clock.now_s()
        with self._changed:
            pictured = _Pictured(
                record, frame, recipe or self._recipe, developed, gap_s > _UNHURRIED_GAP_S
            )
            if not self._uncut.offer(pictured, frame.size_bytes):
                self._lose("the PC is too busy")
            self._changed.notify_all()

    def _lose(self, cause: str) -> None:
        with self._changed:
            self._loss, self._lost_s = FaultError(faults.EVIDENCE_DROPPED, cause), clock.now_s()

    def _cut(self) -> None:
        """Also reports health, because this thread never waits for the disk."""
        buffer = None
        while self._cutting or self._uncut:
            with self._changed:
                self._changed.wait_for(lambda: self._uncut or not self._cutting, timeout=0.5)
                pictured = self._uncut.take() if self._uncut else None
            if pictured:
                try:
                    developed = pictured.developed or develop(pictured.shown, buffer)
                    if not pictured.developed and developed.rgb is not pictured.frame.pixels:
                        buffer = developed.rgb
                    self._queue_cuttings(pictured, developed)
                except Exception as error:  # One odd picture must not end all evidence.
                    self._lose(f"a picture could not be cut ({error!r})")
                self._queue_frame(replace(pictured, developed=None))
            self._report_health()
        with self._changed:
            self._writing = False
            self._changed.notify_all()

    def _queue_cuttings(self, pictured: _Pictured, developed: Developed) -> None:
        record, data_dir = pictured.record, self._data_dir
        bundle = make_bundle(record, developed, pictured.recipe, self._lettering)
        self._queue_file(bundle_path(data_dir, record), bundle, 1.0)
        if self._config.sidewalls and record.findings and (tire := record.findings.tire):
            self._queue_file(
                sidewall_path(data_dir, record), encode_sidewall(developed.rgb, tire), 0.5
            )

    def _queue_file(self, path: Path, data: bytes, share: float) -> None:
        """With a `share` of the queue, it leaves room for those that matter more."""
        with self._changed:
            if not self._bundles.offer((path, data), len(data), share):
                self._lose("the disk is too slow")
            self._changed.notify_all()

    def _queue_frame(self, pictured: _Pictured) -> None:
        share, every = 1.0, self._config.passed_frame_every
        usual = pictured.record.judgment.verdict is Verdict.PASS and not is_suspect(pictured.record)
        sampled = usual and every > 0 and self._passed % every == 0
        self._passed += usual
        if self._new_molds.wants(pictured.record, may_gather=usual and every > 0 and not sampled):
            pictured = replace(pictured, new_mold=True)
        elif usual:
            if not sampled:
                return
            share = 0.5  # A sample leaves room for the frames that somebody will ask for.
        with self._changed:
            if not self._frames.offer(pictured, pictured.frame.size_bytes, share):
                self._lose("the disk is too slow for whole frames")
            self._changed.notify_all()

    def _report_health(self) -> None:
        with self._changed:
            if self._written_s > self._lost_s + _ALARM_STANDS_S:
                self._loss = None
            loss = self._loss
        if (loss is not None) != self._announced:
            self._announced = loss is not None
            self._on_health(loss)
        warnings = tuple(filter(None, (self._expiry.warning, self._new_molds.warning)))
        if (warned := [each.fault for each in warnings]) != self._warned:
            self._warned = warned
            self._on_warnings(warnings)

    def _write(self) -> None:
        archive = Archive(evidence_root(self._data_dir), self._config)
        sweep_due_s = 0.0
        while self._writing or self._bundles or self._frames:
            try:
                now = self._expiry.follow(datetime.now(UTC))
                if clock.now_s() >= sweep_due_s:
                    sweep_due_s = clock.now_s() + _SWEEP_EVERY_S
                    self._expiry.save()
                    archive.sweep(now)
                self._write_next(archive)
            except Exception as error:
                self._lose(getattr(error, "strerror", None) or str(error))

    def _write_next(self, archive: Archive) -> None:
        """Bundles and sidewalls go ahead of frames."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._bundles or self._frames or not self._writing, _READ_CLOCK_EVERY_S
            )
            bundle = self._bundles.take() if self._bundles else None
            pictured = self._frames.take() if self._frames and not bundle else None
        if bundle:
            archive.put(*bundle)
        elif pictured:
            record, frame = pictured.record, pictured.frame
            path = frame_path(self._data_dir, record, suffix_for(frame), pictured.new_mold)
            size = record.expectation.size if record.expectation else None
            archive.put(path, encode_frame(replace(frame, stated_size=size), pictured.unhurried))
            if pictured.new_mold:
                self._new_molds.kept(record)
        else:
            return
        self._written_s = clock.now_s()
