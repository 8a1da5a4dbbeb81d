"""The operator's guide. The status page shows it, and the manual's copies are made from it.

After a change, run `python -m tests.manual.catalogs`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from linesvc.domain.faults import CATALOGUE
from linesvc.domain.phrases import say
from linesvc.domain.surface import Region, Surface
from linesvc.domain.surface_wording import describe_region, describe_score


@dataclass(frozen=True)
class Chapter:
    """Paragraphs, and then a table whose first row is its head."""

    title: str
    paragraphs: Sequence[str]
    table: Sequence[Sequence[str]] = ()


TITLE = say("Operator's guide")
MACHINE_MADE = say(
    "This translation is machine-made. If a sentence seems wrong, ask, and compare the English."
)

_LOG = Chapter(
    say("Read the log"),
    [
        say(
            "The log has one line for each tire, and a few lines when an alarm comes. "
            "The status page shows the same."
        ),
    ],
    [
        (say("The line says"), say("It means"), say("What to do")),
        (say("PASS"), say("The marks and the rubber are good."), say("Nothing. The tire goes on.")),
        (
            say("REJECT"),
            say("The tire is at fault, and is diverted. The line says what is wrong."),
            say("Have it repaired or stamped again."),
        ),
        (
            say("UNINSPECTED"),
            say("The station could not judge the tire, and diverts it. The tire may be good."),
            say("Send the tire round again."),
        ),
        (
            say("CHALLENGE"),
            say("A known tire has tested the station. Such a tire is always diverted."),
            say("If it passed, put the tire back in its place. If it failed, see QLT-05."),
        ),
        (
            say("ROUTE"),
            say("The tire did not go where its verdict said, or the PLC told of it late."),
            say("Go and look for the tire where the line says."),
        ),
        (
            say("REPEAT"),
            say("This barcode was released before."),
            say("Look for a second tire with the same label."),
        ),
        (
            say("ALARM"),
            say("A fault has begun."),
            say("Do what the second line says. The lines below it are for maintenance."),
        ),
        (say("CLEARED"), say("That fault has been gone for three seconds."), say("Nothing.")),
        (say("INFO"), say("The service started, stopped or got new settings."), say("Nothing.")),
    ],
)
_LINE = Chapter(
    say("Read a tire's line"),
    [
        say(
            "After the barcode come the marks. The percentage says how much of a mark is there: "
            "100% is a whole mark. The last number is the time that the answer took."
        ),
        say("If a tire has two verdict lines, the later one counts."),
        say(
            "Tires that went by while the station was not watching share one entry. "
            "It lists their barcodes in the belt's order."
        ),
    ],
    [
        (say("The line says"), say("It means")),
        (
            say("SIMULATED"),
            say("This is a test set-up. A real PLC diverts such tires, unless its test key is on."),
        ),
        (
            describe_region(Region(0, 0, 0, 0, 0, size_mm=25, bearing_deg=180)),
            say(
                "The kind of damage, its length, and its place in the picture. "
                "To find it on the tire, scan the barcode on the status page."
            ),
        ),
        (
            describe_score(Surface(2.1, 0.8, 1, ())),
            say("How much the rubber differs from a good tire's. Over the limit, it is a defect."),
        ),
        (
            say("other ink ({colors})", colors=say("white")),
            say("The tire has ink that is no mark, such as chalk or an inspector's stamp."),
        ),
        (say("not enforced"), say("At present, damaged rubber does not divert a tire.")),
        (
            say("the PLC did not confirm: it may be diverted"),
            say("The tire is good. If it is in the reject lane, send it round again."),
        ),
    ],
)
_ALARMS = Chapter(
    say("Alarms"),
    [
        say("While the bypass key is on, no tire is diverted, whatever this table says."),
        say(
            "When the cause of an alarm is gone, the station carries on by itself. An alarm about "
            "one tire clears with the next tire, or after half a minute. "
            "The reset button clears PLC-09, PLC-12, QLT-01 and QLT-02."
        ),
    ],
    [
        (
            say("Code"),
            say("Number at the PLC"),
            say("What happened"),
            say("What it does to tires"),
            say("What to do"),
            say("For maintenance"),
        ),
        *(
            (
                fault.code,
                str(fault.number),
                *map(say, (fault.summary, fault.effect, fault.action, fault.remedy)),
            )
            for fault in CATALOGUE
        ),
    ],
)
CHAPTERS = (_LOG, _LINE, _ALARMS)
