"""`linesvc apply`: the running station takes the edited recipe and model."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import click

from linesvc.app import going_back
from linesvc.app.apply import checked, hand_over
from linesvc.app.handover import Reply
from linesvc.app.rewriting import goal_of, only_change
from linesvc.app.signature import Signature
from linesvc.cli import _options
from linesvc.cli._output import note, print_json
from linesvc.cli._priority import give_way
from linesvc.cli._replay import change_fields, describe_bases, describe_change
from linesvc.config import StationConfig, load_station_config
from linesvc.domain.criteria import Criteria
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.text import printable
from linesvc.quality.replay import Basis, Replayed, Replayer
from linesvc.records.history import open_history
from linesvc.records.versions import VersionStore
from linesvc.vision.surface.model import SurfaceModel

_BEFORE_THIS = 0


@click.command()
@_options.config
@click.option("--by", metavar="NAME", default="", help="Who makes the change.")
@click.option("--reason", metavar="TEXT", default="", help="Why.")
@click.option(
    "--back",
    type=click.IntRange(0),
    is_flag=False,
    flag_value=_BEFORE_THIS,
    metavar="[VERSION]",
    help="Go back to the recipe and model of that version, or of the one before. Rewrites files.",
)
@click.option(
    "--tires",
    type=click.IntRange(0, 10_000),
    default=50,
    show_default=True,
    help="How many recent tires to try the change on first.",
)
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@_options.as_json
def command(
    config_path: Path,
    by: str,
    reason: str,
    back: int | None,
    tires: int,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Hand the edited recipe, model and challenge tires to the station, between two tires."""
    give_way()
    signature = None if dry_run else Signature.typed(by, reason)
    if dry_run and back is not None:
        raise ConfigError("--back rewrites files, so it has no --dry-run; see 'linesvc changes'")
    goal: Criteria | None = None
    changed: dict[Path, Path | None] = {}
    with ExitStack() as stack:
        if not dry_run:
            stack.enter_context(only_change(config_path, going_back.data_dir_of(config_path), note))
        if back is not None:
            goal, changed = stack.enter_context(going_back.files_as_of(config_path, back or None))
        outcome = _apply(load_station_config(config_path), signature, tires, as_json, goal)
    for path, kept in changed.items():
        note(printable(f"Rewrote {path}" + (f"; what it held is in {kept.name}." if kept else ".")))
    if as_json:
        print_json(outcome)


def _apply(
    config: StationConfig,
    signature: Signature | None,
    tires: int,
    as_json: bool,
    goal: Criteria | None,
) -> dict[str, object]:
    def say(line: str) -> None:
        click.echo(printable(line), err=as_json)

    criteria, model, others = checked(config)
    if goal and goal_of(goal) != goal_of(criteria):
        raise InputError(
            "the files do not give that version: one was edited just now, or its kept model is "
            "another; nothing changed"
        )
    store = VersionStore(config.station.data_dir)
    latest = store.latest()
    keys = (*latest.keys_toward(criteria), *latest.keys_to_sign) if latest else ()
    keys += store.keys_toward(others)
    unchanged = bool(latest and latest.led_to(criteria))
    for key in keys:
        say(str(key))
    recent = _replayed(config, model, tires) if tires and not unchanged else []
    bases = Counter(each.basis for each in recent)
    tried = bases.pop(Basis.FRAME, 0) + bases.pop(Basis.PATCHES, 0)
    changed = [each for each in recent if each.changed]
    if recent:
        say(f"Tried on {tried} of the latest {len(recent)} tires.")
        for line in describe_bases(bases):
            say(line)
        say(f"{len(changed)} would get another verdict.")
    for each in changed:
        say(f"  {describe_change(each)}")

    reply = hand_over(config, criteria, others, signature) if signature else Reply()
    version, waiting = reply.version, reply.waiting
    if latest and unchanged and (version == latest.version or not (version or keys)):
        say(f"No change: version {latest.version} has this recipe, model and challenge tires.")
    elif version is None:
        say("A dry run: nothing changed.")
    elif reply.running:
        say(f"Version {version} judges from the next tire on.")
    else:
        say(f"Version {version} is on record. The station is stopped, and will start with it.")
    if waiting:
        say(f"Changes in [{'], ['.join(waiting)}] take effect only when the service restarts.")
    return {
        "version": version,
        "in_force": version is not None and reply.running,
        "keys": [vars(key) for key in keys],
        "replayed": tried,
        "changed": [change_fields(each) for each in changed],
        "needs_restart": waiting,
    }


def _replayed(config: StationConfig, model: SurfaceModel | None, tires: int) -> list[Replayed]:
    try:
        with open_history(config.station.data_dir) as history:
            records = [each.record for each in reversed(history.latest(tires))]
    except InputError as error:
        note(f"Not tried on recent tires: {printable(str(error))}")
        return []
    return list(map(Replayer(config, config, model).replay, records))
