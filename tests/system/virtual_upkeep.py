"""The virtual-clock audit on real files, with the commands that people run on a station.

python -m tests.system.virtual_upkeep --tires 200000 --poll-ms 50

Among the usual faults, somebody applies changes, goes back, backs up, restores, and moves to a new
PC. Half of the commands are killed at a random step. Each old PC's records come back later, by a
last backup. Only the surface model is made up: a file whose text is its ID.
"""

import math
import shutil
import tempfile
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path
from queue import SimpleQueue
from types import SimpleNamespace
from unittest import mock

import linesvc.cli.apply
import linesvc.cli.backup
import linesvc.cli.restore  # noqa: F401  (Loaded once, and not in each command's process.)
from linesvc.app.changes import ChangeDesk, others_of, version_at_start
from linesvc.app.handover import filled_slots
from linesvc.app.lock import only_copy
from linesvc.app.rewriting import settle
from linesvc.config import load_station_config
from linesvc.domain.status import Uptime
from linesvc.records.database import open_for_writing
from linesvc.records.live import LiveDatabase
from linesvc.records.versions import VersionStore
from linesvc.station.journal import Journal
from linesvc.station.messages import Prepared
from tests.killing import killed_at
from tests.quality.samples import Commands
from tests.system.virtual_accounts import Accounts
from tests.system.virtual_run import ALL_FAULTS, SETS_THE_COUNTER, BrokenPromiseError, Run, main
from tests.system.virtual_service import VirtualService
from tests.system.virtual_world import DELAY_S, WINDOW_S, PcFault

_CONFIG = f"""
station.recipe_file = "recipe.toml"
timing = {{ delay_ms = {DELAY_S * 1000}, window_ms = {WINDOW_S * 1000} }}
camera = {{ driver = "sim-direct", sim_port = 1 }}
strobe.driver = "none"
plc = {{ host = "127.0.0.1", db = 1 }}
mes = {{ url = "http://127.0.0.1:1", token_file = "token.txt" }}
[surface]
model = "surface.model"
"""
_FILES = ("linesvc.toml", "recipe.toml", "surface.model")
_SIGNED = ("--by", "QE", "--reason", "audit", "--tires", 0)
_MOST_STEPS = {"apply": 16, "backup": 5, "restore": 30}
# A backup refuses a damaged record, and this audit mends one only at its end.
_FAULTS = [fault for fault in ALL_FAULTS if fault is not PcFault.RECORD_DAMAGED]


def _load_model(path):
    return SimpleNamespace(id=path.read_text())


class Pc(Commands):
    def __init__(self, folder):
        super().__init__(folder / "linesvc.toml")
        self.folder, self.data_dir = folder, folder / "data"

    @property
    def versions(self):
        return VersionStore(self.data_dir)

    def files(self):
        settle(self.config, lambda _: None)
        return [(self.folder / name).read_text() for name in _FILES]


class Upkeep(Run):
    """Somebody does one thing to the station every `every_s` seconds or so."""

    tires_a_seed = 5000  # A backup and a restore take as long as the records are many.

    def __init__(self, seed, kinds=_FAULTS, poll_s=0.02, every_s=60):
        super().__init__(seed, kinds, poll_s)
        self.accounts = Accounts(self.world, self.audit)
        self._every_s = every_s
        self._due_s = every_s
        self._life = ExitStack()
        self._backups, self._retired = [], []

    def run(self, tires):
        with (
            tempfile.TemporaryDirectory() as name,
            mock.patch("linesvc.app.changes.load_model", _load_model),
            mock.patch("linesvc.app.apply.surface_model", lambda s: _load_model(s.surface.model)),
            self._life,
        ):
            self._root = Path(name)
            self._pc = Pc(Path(tempfile.mkdtemp(dir=name)))
            for file, text in zip(_FILES, (_CONFIG, "[recipe]\n", "first"), strict=True):
                (self._pc.folder / file).write_text(text)
            return super().run(tires)

    def new_service(self):
        """As `linesvc run` starts, less its threads."""
        pc, enter = self._pc, self._life.enter_context
        settle(pc.config, lambda _: None)
        config = load_station_config(pc.config)
        enter(only_copy(pc.data_dir))
        journal = enter(closing(Journal([], self.accounts.log.append)))
        model = _load_model(config.surface.model).id
        version = version_at_start(config, model, others_of(config, None), journal.notice)
        self._take_note(version)
        LiveDatabase(pc.data_dir, ["mes"], journal.notice).close()
        self.database = enter(closing(open_for_writing(pc.data_dir)))
        self.database.executescript("PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 1000")
        service = VirtualService(
            self.world, self.database, self.audit, self.settings, version, journal
        )
        self._started_at = service.utc_now()

        def adopt(new):
            self._take_note(new)
            service.adopt(new)

        prepared = SimpleQueue()
        worker = lambda order: prepared.put(Prepared(order.model))  # noqa: E731
        self._desk = ChangeDesk(config, version.criteria, False, worker, prepared, adopt, journal)
        self._desk.close()  # No thread may run while a command's process is forked.
        self._desk._closing.clear()
        return service

    def kill(self):
        self._note_uptime()
        super().kill()
        self.done["restarts"] += 1
        self._life.close()

    def live(self, done):
        """Commands run between two steps of the station, and take no time on its clock."""

        def is_due():
            return self.service and self.world.belt.to_feed > 0 and self.world.now_s > self._due_s

        while True:
            super().live(lambda: done() or is_due())
            if not is_due():
                return
            self._due_s = self.world.now_s + self.world.rng.expovariate(1 / self._every_s)
            jobs = [self._apply, self._go_back] * 3 + [self._back_up] * 2 + [self._compare] * 2
            jobs += [self._restore, self._move] * bool(self._backups)
            self.world.rng.choice(jobs + [self._rescue] * bool(self._retired))()

    def inject(self, fault, duration_s):
        super().inject(fault, duration_s)
        if fault in SETS_THE_COUNTER:
            self.accounts.counter_set_s = self.world.now_s

    def change_something(self):
        """Here only the commands do."""

    def settle(self):
        self._due_s = math.inf
        while self._retired:
            self.live(lambda: self.service)
            self._rescue()
        self.live(lambda: self.service and not self.world.faults)
        super().settle()

    def stored_records(self):
        self._compare()
        records = super().stored_records()
        self._life.close()  # Only now is the log complete.
        self.world.mes_routes.check_at_end()
        self.accounts.check_log(records, self.done["restarts"])
        self.accounts.check_versions(records, self._pc.versions)
        self.done["versions"] = len(self._pc.versions.numbers())
        doubles = {each.result_id for each in self.accounts.doubles(records)}
        self.done["recorded by two PCs"] = len(doubles)
        return [each for each in records if each.result_id not in doubles]

    def _apply(self):
        rng = self.world.rng
        (self._pc.folder / "recipe.toml").write_text(
            f"[recipe.marks]\ncircle_above = {rng.randrange(80, 91)}\n"
        )
        if rng.random() < 0.3:
            (self._pc.folder / "surface.model").write_text(f"model-{rng.randrange(5)}")
        self._until_done(self._pc, "apply", *_SIGNED)
        self._check_in_force()

    def _go_back(self):
        number = self.world.rng.choice(self._pc.versions.numbers())
        if self.world.rng.random() < 0.3:
            self.kill()
        self._command(self._pc, "apply", "--back", number, *_SIGNED, name="apply --back")
        self._check_in_force()

    def _back_up(self):
        self._note_uptime()
        archive = self._root / "usb" / f"{self.done['backup']}.zip"
        if self._command(self._pc, "backup", archive):
            self._backups.append((archive, self._pc.files()))
            for old, _ in self._backups[:-2]:
                old.unlink()
            del self._backups[:-2]

    def _restore(self):
        """Onto the PC that is in use, which then starts, however far the restore has come."""
        self.kill()
        archive, saved = self.world.rng.choice(self._backups)
        before = self._pc.files()
        self._command(self._pc, "restore", archive)
        if self._pc.files() not in (before, saved):
            raise BrokenPromiseError("a restore left a mix of files")
        self._sign()

    def _move(self):
        self.kill()
        self._retired.append(self._pc)
        self.accounts.note_move()
        self._pc = Pc(Path(tempfile.mkdtemp(dir=self._root)))
        self._until_done(self._pc, "restore", self._backups[-1][0])
        self._sign()
        self.done["new PCs"] += 1
        self.inject(PcFault.AWAY, self.world.rng.uniform(0, 8))

    def _rescue(self):
        old, archive = self._retired.pop(0), self._root / "usb" / "last.zip"
        self.kill()
        self._until_done(old, "backup", archive)
        self._until_done(self._pc, "restore", archive)
        self._sign()
        shutil.rmtree(old.folder)

    def _compare(self):
        now = self.service.utc_now() + timedelta(seconds=1)
        self.accounts.check_screens(load_station_config(self._pc.config), self.database, now)
        self.done["comparisons"] += 1

    def _sign(self):
        """So that any unsigned version is a fault."""
        self._until_done(self._pc, "apply", *_SIGNED)

    def _check_in_force(self):
        self._pc.files()
        config = load_station_config(self._pc.config)
        latest = self._pc.versions.latest()
        if not latest.led_to(config.criteria(_load_model(config.surface.model).id)):
            raise BrokenPromiseError(f"the files are not those of version {latest.version}")

    def _take_note(self, version):
        number, known = version.versions.criteria, self.audit.versions
        known += [None] * (number - len(known))
        known[number - 1] = version

    def _note_uptime(self):
        self.service.store.save([Uptime(self._started_at, self.service.utc_now())])

    def _until_done(self, pc, *arguments):
        while not self._command(pc, *arguments):
            pass

    def _command(self, pc, *arguments, name=None):
        """False if it was killed."""

        def job():
            result = pc.run(*arguments)
            assert result.exit_code == 0, result.output

        rng, name = self.world.rng, name or arguments[0]
        step = rng.randrange(_MOST_STEPS[arguments[0]]) if rng.random() < 0.5 else None
        killed = killed_at(step, job, self._serve_requests)
        self._serve_requests()
        self.done[name] += 1
        self.done["commands killed"] += killed
        return not killed

    def _serve_requests(self):
        if self.service:
            for slot in filled_slots(self._pc.versions.requests):
                self._desk._answer(slot)


if __name__ == "__main__":
    main(Upkeep, __doc__)
