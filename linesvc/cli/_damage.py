"""How commands that read records end when some were damaged."""

from linesvc.cli._output import note
from linesvc.domain.errors import InputError
from linesvc.records.tolerant_reads import LeftOut


def name_damage(damage: LeftOut) -> None:
    """Call it last: the job is done with what could be read, and the exit status is 1."""
    for line in damage.lines():
        note(f"Damaged: {line}")
    if damage:
        raise InputError("everything else was read; 'linesvc salvage' mends the database")
