"""Every fault that the station can show, written for the night shift.

After a change, run `python -m tests.manual.catalogs`: the operator's guide is made from this file.
"""

import re
from dataclasses import dataclass

from linesvc.domain.values import Reason


@dataclass(frozen=True)
class Fault:
    """`action` is what an operator can do, and `remedy` what maintenance or an engineer must.

    `number` goes to the PLC. `reason` is what a tire gets when this fault diverts it.
    `one_tire` marks what befell particular tires, and says nothing of the next.
    """

    code: str
    summary: str
    effect: str
    action: str
    reason: Reason | None = None
    one_tire: bool = False
    remedy: str = ""

    @property
    def number(self) -> int:
        group, item = self.code.split("-")
        return 100 * (1 + _GROUPS.index(group)) + int(item)

    @property
    def stops_inspection(self) -> bool:
        """Whether the time for which this fault stands is downtime, and not only a warning."""
        return not self.one_tire and (self.reason is not None or self.code.startswith("PLC"))

    @property
    def urgent(self) -> bool:
        """Whether somebody must come now."""
        return self.stops_inspection or self.code.startswith("PLC")


class FaultError(Exception):
    """A fault, with the particulars of this occurrence."""

    def __init__(self, fault: Fault, detail: str = "") -> None:
        super().__init__(fault, detail)
        self.fault = fault
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.fault.summary}: {self.detail}" if self.detail else self.fault.summary


_GROUPS = ("PLC", "CAM", "LGT", "BLT", "MES", "SYS", "QLT")
_DIVERTED = "Tires are diverted uninspected."
_THIS_TIRE = "That tire is diverted uninspected."
_NONE_YET = "Tires are sorted as usual."
_CALL = "Call maintenance."
_TELL = "Carry on, and tell maintenance."
_AGAIN = "Send the tire round again. If it repeats, call maintenance."
_SET_ASIDE = "Set the tire aside, and tell the quality engineer."
_IN_EVENTS = "The cause is in the events log, in the data folder's logs."

PLC_LINK_DOWN = Fault(
    "PLC-01",
    "The PLC does not answer",
    _DIVERTED,
    _CALL,
    remedy="Check the PLC's power and network cable, then plc.host. After changing a key, restart "
    "the service.",
)
PLC_STOPPED = Fault(
    "PLC-02",
    "The PLC program is not running",
    "No tire is inspected or released.",
    _CALL,
    remedy="Switch the CPU to RUN, and check that it calls the LineSvc block.",
)
PLC_PUT_GET_OFF = Fault(
    "PLC-03",
    "The PLC refuses PUT/GET access",
    _DIVERTED,
    _CALL,
    remedy="In the CPU's protection settings, permit PUT/GET communication. From S7-1500 firmware "
    "3.1, also give the Anonymous user HMI access. Then download.",
)
PLC_BLOCK_UNUSABLE = Fault(
    "PLC-04",
    "The PLC's data block is missing or optimized",
    _DIVERTED,
    _CALL,
    remedy="Check plc.db, and clear the block's 'Optimized block access'. After changing a key, "
    "restart the service.",
)
PLC_WRONG_LAYOUT = Fault(
    "PLC-05",
    "The PLC's data block has another layout version",
    _DIVERTED,
    _CALL,
    remedy="Check plc.db, then load the PLC sources of this release. After changing a key, "
    "restart the service.",
)
PLC_WRONG_SLOT = Fault(
    "PLC-06",
    "The PLC refuses the connection",
    _DIVERTED,
    _CALL,
    remedy="Check plc.rack and plc.slot (0 and 1; 0 and 2 for an S7-300), then that the CPU has a "
    "connection free. After changing a key, restart the service.",
)
PLC_BLOCK_SHORT = Fault(
    "PLC-07",
    "The PLC's data block is too short",
    _DIVERTED,
    _CALL,
    remedy="Generate the block again from the PLC sources of this release, and download it.",
)
PLC_BYPASS = Fault(
    "PLC-08",
    "The bypass key is on",
    "Every tire is released, whatever its verdict.",
    "Inspect tires by hand, or turn the key off.",
)
PLC_DIVERT_FAILED = Fault(
    "PLC-09",
    "A diverted tire did not reach the reject lane",
    "The belt is stopped.",
    "Take that tire off, empty the lane, check the diverter, then press reset.",
)
PLC_REFUSES_SIMULATED = Fault(
    "PLC-10",
    "A simulated device is in use on a real line",
    "Every tire is diverted.",
    _CALL,
    remedy="Restart the service without --simulate, and with the real devices in its config.",
)
PLC_TEST_KEY = Fault(
    "PLC-11",
    "The gate's test key is on",
    "Simulated results release tires.",
    "Keep production tires off the belt. Turn the key off after the test.",
)
PLC_WRONG_RELEASE = Fault(
    "PLC-12",
    "The PLC released a tire that has no valid PASS on record",
    "That tire has gone on with the good ones.",
    "Fetch that tire back, call maintenance, then press reset.",
    one_tire=True,
    remedy="Each such tire has a ROUTE line in the log. Have the PLC program checked.",
)
PLC_OTHER_WRITER = Fault(
    "PLC-13",
    "Another station is writing to the PLC's data block",
    "This station writes nothing and inspects no tire.",
    _CALL,
    remedy="Stop the other station or test service, or correct plc.host and plc.db. After "
    "changing a key, restart the service.",
)
PLC_READ_ONLY = Fault(
    "PLC-14",
    "The PLC allows reading but refuses writing",
    "Every tire is diverted.",
    _CALL,
    remedy="Clear the data block's write protection, and give PUT/GET write access in the CPU.",
)
PLC_BAD_REPLY = Fault(
    "PLC-15",
    "The PLC's answer cannot be used",
    _DIVERTED,
    _CALL,
    remedy="Check that plc.host and plc.port are the CPU's, then look up the error in its manual. "
    "After changing a key, restart the service.",
)
PLC_BLOCK_TOO_OLD = Fault(
    "PLC-16",
    "The PLC has revision 0 of the function block, which can release the wrong tire",
    _DIVERTED,
    _CALL,
    remedy="Generate both blocks from the PLC sources of this release, set longestTireMm, and "
    "download them with the belt empty.",
)
PLC_BAD_SIGNAL = Fault(
    "PLC-17",
    "A signal's address cannot be used",
    _DIVERTED,
    _CALL,
    remedy="Compare [plc.signals] with the PLC's program. A data block must not be optimized. "
    "After changing a key, restart the service.",
)
PLC_SIGNAL_OVERWRITTEN = Fault(
    "PLC-18",
    "Something else sets one of the station's signals",
    "No tire is answered, so every tire is diverted.",
    _CALL,
    remedy="Stop the other station or test service, or give the signal an address that is free.",
)
PHOTO_EYE_DOWN = Fault(
    "PLC-19",
    "The photo-eye cannot be read",
    "Tires are diverted uninspected, and get no record.",
    _CALL,
    remedy="Check the power and cable of the photo-eye's I/O module, then [plc.photo_eye]. After "
    "changing a key, restart the service.",
)
READER_DOWN = Fault(
    "PLC-20",
    "The barcode reader's codes do not arrive",
    _DIVERTED,
    _CALL,
    remedy="Check the reader's power and network cable, then [plc.reader]. After changing a key, "
    "restart the service.",
)

CAMERA_LINK_DOWN = Fault(
    "CAM-01",
    "The camera is not connected",
    _DIVERTED,
    "Look for a loose camera cable, then call maintenance.",
    Reason.NO_FRAME,
    remedy="Check the camera's power and network cable.",
)
CAMERA_NO_FRAME = Fault(
    "CAM-02",
    "The camera sent no picture",
    _DIVERTED,
    "Look for a loose camera cable, then call maintenance.",
    Reason.NO_FRAME,
    remedy="Check the camera's link light, then its trigger cable.",
)
CAMERA_INCOMPLETE_FRAME = Fault(
    "CAM-03",
    "Part of a picture was lost",
    _THIS_TIRE,
    _AGAIN,
    Reason.NO_FRAME,
    one_tire=True,
    remedy="Check the camera's cable and the network card's jumbo frames.",
)
CAMERA_REPEATED_FRAME = Fault(
    "CAM-04",
    "The camera sent the same picture again",
    _DIVERTED,
    "Switch the camera off and on.",
    Reason.REPEATED_FRAME,
)
CAMERA_SETUP = Fault(
    "CAM-05",
    "The camera cannot be set up as configured",
    _DIVERTED,
    _CALL,
    Reason.NO_FRAME,
    remedy="Stop the service and run linesvc check.",
)
CAMERA_TOO_COARSE = Fault(
    "CAM-06",
    "A mark has too few pixels to grade",
    _DIVERTED,
    _CALL,
    Reason.TOO_FEW_PIXELS,
    remedy="The lens, the camera's height or the taught scale has changed.",
)
CAMERA_OUT_OF_FOCUS = Fault(
    "CAM-07",
    "The picture is out of focus",
    _DIVERTED,
    "Clean the camera's window. If this stays, call maintenance.",
    Reason.OUT_OF_FOCUS,
    remedy="Set the lens's focus. linesvc check --picture measures it.",
)
CAMERA_EXTRA_FRAME = Fault(
    "CAM-08",
    "The camera sent two pictures for one light",
    _THIS_TIRE,
    _AGAIN,
    Reason.REPEATED_FRAME,
    one_tire=True,
    remedy="Look for noise on the camera's trigger cable. With Line0, check timing.shot_gap_ms.",
)

STROBE_LINK_DOWN = Fault(
    "LGT-01",
    "The strobe controller does not answer",
    _DIVERTED,
    _CALL,
    Reason.NO_LIGHT,
    remedy="Check the controller's power and cable.",
)
STROBE_REFUSES = Fault(
    "LGT-02",
    "The strobe controller refuses its settings",
    _DIVERTED,
    _CALL,
    Reason.NO_LIGHT,
    remedy="Stop the service and run linesvc check.",
)
LIGHT_TOO_DARK = Fault(
    "LGT-03",
    "The picture is too dark",
    _DIVERTED,
    "See whether the light flashes. Clean the light and the lens.",
    Reason.NO_LIGHT,
)
LIGHT_TOO_BRIGHT = Fault(
    "LGT-04",
    "The picture is too bright",
    _DIVERTED,
    "Look for daylight or a lamp shining in. If there is none, call maintenance.",
    Reason.OVEREXPOSED,
    remedy="Check the lens's aperture.",
)
LIGHT_DRIFT = Fault(
    "LGT-05",
    "The light's brightness is drifting",
    _NONE_YET,
    "Clean the light and the lens at the next stop.",
)
LIGHT_DEAD = Fault(
    "LGT-06",
    "One of the lights does not flash",
    _DIVERTED,
    "See whether something covers one of the lights. If not, call maintenance.",
    Reason.NO_LIGHT,
    remedy="The detail names the light. Check its cable, and its channel of the controller.",
)
LIGHTS_MIXED_UP = Fault(
    "LGT-07",
    "A light shines from the wrong side",
    _DIVERTED,
    _CALL,
    Reason.NO_LIGHT,
    remedy="Check that each light is plugged into its own channel. If the lights were moved on "
    "purpose, train the surface model anew.",
)

BELT_NO_BARCODE = Fault(
    "BLT-01",
    "A barcode could not be read",
    _THIS_TIRE,
    "Check its label and send it round again. If it repeats, clean the reader.",
    Reason.NO_BARCODE,
    one_tire=True,
)
BELT_NO_TIRE = Fault(
    "BLT-02",
    "The beam broke but the picture shows no tire",
    "Whatever broke it is diverted.",
    "Clear and clean the beam. If it repeats, call maintenance.",
    Reason.NO_TIRE,
    one_tire=True,
    remedy="Check timing.delay_ms. linesvc check --picture measures it.",
)
BELT_TIRE_CLIPPED = Fault(
    "BLT-03",
    "A tire was partly outside the picture",
    _THIS_TIRE,
    _AGAIN,
    Reason.TIRE_CLIPPED,
    one_tire=True,
    remedy="Check the centering guides and the belt's speed.",
)
BELT_TOO_CLOSE = Fault(
    "BLT-04",
    "The beam broke again before the picture was taken",
    _THIS_TIRE,
    "Send it round again, and leave more room between tires.",
    Reason.TIRES_TOO_CLOSE,
    one_tire=True,
    remedy="Check that the beam does not flicker.",
)
BELT_STOPPED = Fault(
    "BLT-05",
    "The belt stopped between the beam and the picture",
    _THIS_TIRE,
    "Send the tire round again.",
    Reason.BELT_STOPPED,
    one_tire=True,
)
BELT_MISSED = Fault(
    "BLT-06",
    "Tires went by while the station was not watching",
    "They were not inspected.",
    "Send them round again.",
    Reason.MISSED,
    one_tire=True,
)
BELT_TIRES_TOUCH = Fault(
    "BLT-07",
    "Two tires touch",
    "Both are diverted uninspected.",
    "Part them and send them round again.",
    Reason.TIRES_TOO_CLOSE,
    one_tire=True,
    remedy="If it repeats, check the spacing upstream.",
)
BELT_GAP = Fault(
    "BLT-08",
    "Tires went by that the PLC no longer remembers",
    "They got no verdict, and this alarm is their only record.",
    "Send them round again. If the bypass key was on, fetch them back first.",
    one_tire=True,
    remedy="Have tires held upstream while the station is not ready.",
)
BELT_COUNT_RESET = Fault(
    "BLT-09",
    "The PLC's count was reset while the station was not watching",
    "Any tires that went by before that got no verdict, and this alarm is their only record.",
    "Send round again the tires that went by meanwhile.",
    one_tire=True,
)
BELT_JUDGED_ELSEWHERE = Fault(
    "BLT-10",
    "Tires went by that these records do not hold",
    "Another PC had the line then, so they are not reported again.",
    _TELL,
    one_tire=True,
    remedy="Their records are on the earlier PC, in a later backup, or at the MES. If that PC "
    "still works, back it up and restore that backup here.",
)
BELT_UPSIDE_DOWN = Fault(
    "BLT-11",
    "A tire lies upside down",
    _THIS_TIRE,
    "Turn it over and send it round again.",
    Reason.UPSIDE_DOWN,
    one_tire=True,
    remedy="If it repeats, check the flipper.",
)
BELT_UNANSWERED = Fault(
    "BLT-12",
    "The PLC stopped waiting for a tire's verdict",
    _THIS_TIRE,
    _AGAIN,
    Reason.TOO_LATE,
    one_tire=True,
    remedy="Unless the belt stopped or tires were close, have the PLC hold its trigger past "
    "timing.deadline_ms.",
)
BELT_BEAM_HELD = Fault(
    "BLT-13",
    "The beam stays broken for longer than one tire takes",
    "A tire close behind another is not inspected, and this alarm is its only record.",
    "If tires came together, find them and send them round again.",
    remedy="If no tire is in the beam, clean the photo-eye. If one tire alone does this, raise "
    "the longest break under [plc.photo_eye].",
)

MES_LOOKUP_DOWN = Fault(
    "MES-01",
    "The MES does not say what a tire should carry",
    _DIVERTED,
    _CALL,
    Reason.NO_EXPECTATION,
    remedy="Check the plant network, then call the MES's support.",
)
MES_TOKEN_REFUSED = Fault(
    "MES-02",
    "The MES refuses the station's login",
    "Tires that need a look-up are diverted uninspected. Reports wait on this PC.",
    _CALL,
    Reason.NO_EXPECTATION,
    remedy="Give the detail to the MES's support. Put a new token or password in its file. One in "
    "an environment variable needs a restart.",
)
MES_UNKNOWN_BARCODE = Fault(
    "MES-03",
    "The MES does not know a barcode",
    _THIS_TIRE,
    "Check that the tire was booked upstream, then send it round again.",
    Reason.NO_EXPECTATION,
    one_tire=True,
)
MES_BAD_REPLY = Fault(
    "MES-04",
    "The MES's answer cannot be used",
    _THIS_TIRE,
    "Set the tire aside, and tell maintenance.",
    Reason.NO_EXPECTATION,
    one_tire=True,
    remedy="Give the detail to the MES's support. If it names an ink, give it to the quality "
    "engineer.",
)
MES_REPORTS_WAITING = Fault(
    "MES-05",
    "The MES is not taking reports",
    "Reports wait on this PC; none is lost.",
    _TELL,
    remedy="Check the plant network, then call the MES's support.",
)
MES_REPORT_REFUSED = Fault(
    "MES-06",
    "The MES refused a report",
    "It is kept on this PC; other reports go on.",
    _TELL,
    remedy="Give the detail to the MES's support, then run linesvc outbox --resend.",
)
MQTT_REPORTS_WAITING = Fault(
    "MES-07",
    "The MQTT broker is not taking reports",
    "Its reports wait on this PC; none is lost.",
    _TELL,
    remedy="Check the plant network, then call the broker's support.",
)
REPORTS_HELD = Fault(
    "MES-08",
    "Real reports are kept from a simulator",
    "They wait on this PC for the plant's own system; none is lost.",
    _TELL,
    remedy="Restart the service without --simulate, and with the plant's address in its config.",
)
PRODUCTS_UNUSABLE = Fault(
    "MES-09",
    "The table of products cannot be used",
    _DIVERTED,
    _CALL,
    Reason.NO_EXPECTATION,
    remedy="If the detail names a line, correct it and save the file as CSV UTF-8. If the file is "
    "missing, check mes.products_file and its share.",
)
PRODUCT_UNKNOWN = Fault(
    "MES-10",
    "The table of products has no row for a barcode",
    _THIS_TIRE,
    _SET_ASIDE,
    Reason.NO_EXPECTATION,
    one_tire=True,
    remedy="Add the row, and save the file.",
)
OPCUA_DOWN = Fault(
    "MES-11",
    "The OPC UA server is not running",
    "Inspection goes on. OPC UA clients see nothing.",
    "If this stays, tell maintenance.",
    remedy="The server restarts by itself. If it does not, run linesvc check.",
)
PRODUCT_MISSPELLED = Fault(
    "MES-12",
    "A product's code is spelled otherwise than in the recipe",
    _THIS_TIRE,
    _SET_ASIDE,
    Reason.NO_EXPECTATION,
    one_tire=True,
    remedy="Spell both alike. In Excel, format the column as text. If they are two products, give "
    "each a table in [recipe.products].",
)
MES_NO_WIDTH = Fault(
    "MES-13",
    "A tire's width is not known, so its marks cannot be measured",
    _THIS_TIRE,
    "Set the tire aside, and tell maintenance.",
    Reason.NO_EXPECTATION,
    one_tire=True,
    remedy="Give this product a size, in the MES or in the table of products. If it has one, teach "
    "again with the camera's height.",
)

WORKER_DOWN = Fault(
    "SYS-01",
    "The inspection process stopped and is being restarted",
    _DIVERTED,
    "Wait ten seconds. If it repeats, call maintenance.",
    Reason.INSPECTION_FAILED,
    remedy=_IN_EVENTS,
)
INSPECTION_FAILED = Fault(
    "SYS-02",
    "A picture could not be analyzed",
    _THIS_TIRE,
    _AGAIN,
    Reason.INSPECTION_FAILED,
    one_tire=True,
    remedy=_IN_EVENTS,
)
TOO_LATE = Fault(
    "SYS-03",
    "A result was not ready in time",
    _THIS_TIRE,
    _AGAIN,
    Reason.TOO_LATE,
    one_tire=True,
    remedy="If no other alarm follows, close other programs on this PC.",
)
OUTSIDE_WINDOW = Fault(
    "SYS-04",
    "A picture could not be taken at the right moment",
    _THIS_TIRE,
    _AGAIN,
    Reason.OUTSIDE_WINDOW,
    one_tire=True,
    remedy="Close other programs on this PC, and check the PLC's network.",
)
RECORDS_FAILING = Fault(
    "SYS-05",
    "Records cannot be written",
    _DIVERTED,
    "Call maintenance. Do not switch the PC off.",
    Reason.NOT_RECORDED,
    remedy="Free space on the data disk. Restart only if the disk is broken: records wait in "
    "memory.",
)
EVIDENCE_DROPPED = Fault(
    "SYS-06",
    "Pictures are not being kept",
    "Tires are sorted and recorded as usual.",
    _TELL,
    remedy="Free space on the data disk, or have its speed checked.",
)
SURFACE_UNCHECKED = Fault(
    "SYS-07",
    "Something hides part of a sidewall",
    _THIS_TIRE,
    "Look for a sheet or glare on the tire. If there is none, clean the belt.",
    Reason.SURFACE_UNCHECKED,
    one_tire=True,
)
RECORD_DAMAGED = Fault(
    "SYS-08",
    "Some stored records are damaged",
    "Tires are sorted and recorded as usual; the damaged records are set aside.",
    _TELL,
    remedy="At the next break, stop the service and run linesvc salvage. Have the disk checked.",
)
RECORDS_FILE_LOST = Fault(
    "SYS-09",
    "The records file was deleted, replaced or damaged while in use",
    "Tires are diverted uninspected while the station rebuilds it.",
    "Wait, and tell maintenance.",
    Reason.NOT_RECORDED,
    remedy="Copy records only with linesvc backup and linesvc restore.",
)
CLOCK_JUMPED = Fault(
    "SYS-10",
    "The PC's date has jumped",
    "Tires are sorted as usual, and no picture expires.",
    _TELL,
    remedy="Correct the PC's date. If it is right, this clears in three days.",
)
SURFACE_MODEL_OLD = Fault(
    "SYS-11",
    "The surface model is from an older release",
    _DIVERTED,
    "Call the quality engineer.",
    Reason.SURFACE_UNCHECKED,
    remedy="Train it anew with linesvc train --good-frames, then run linesvc apply.",
)

REJECTS_IN_A_ROW = Fault(
    "QLT-01",
    "Several tires in a row were rejected",
    "Rejected tires are diverted.",
    "Look at those tires. If they are bad, check the marking machine. If not, call maintenance.",
    remedy="Check the light and the lens. linesvc changes lists what was changed.",
)
REJECT_RATE_HIGH = Fault(
    "QLT-02",
    "The reject rate is high",
    "More tires than usual are diverted.",
    "Find the most common reason in the log, and tell the quality engineer.",
)
STAMP_WEARING = Fault(
    "QLT-03",
    "A stamp's marks are getting less complete",
    "Tires still pass, but not for long.",
    "Check that stamp and its foil at the next stop.",
)
NEW_MOLD_FRAMES = Fault(
    "QLT-04",
    "There are enough pictures to teach the surface model new molds",
    "Tires of those molds are diverted, or released with their surface not checked.",
    "Tell the quality engineer.",
    remedy="Run linesvc setup, and learn them on the page Molds.",
)
CHALLENGE_FAILED = Fault(
    "QLT-05",
    "The station gave a challenge tire the wrong answer",
    "Every tire is diverted until that tire gets the right one.",
    "Call the quality engineer.",
    Reason.CHALLENGE_FAILED,
    remedy="Tires released since the last right answer are in doubt. Check the challenge tire, "
    "the lens and the light, then send it through again.",
)
CHALLENGE_DUE = Fault(
    "QLT-06",
    "A challenge is overdue",
    _NONE_YET,
    "Send the challenge tires with these barcodes through the station.",
)
SURFACE_NEW_MOLD = Fault(
    "QLT-07",
    "A tire comes from a mold that the station does not know",
    _THIS_TIRE,
    "Check the sidewall by eye. Tell the quality engineer, who can add the mold.",
    Reason.NEW_MOLD,
    one_tire=True,
)
MOLD_FAILS_AT_ONE_PLACE = Fault(
    "QLT-08",
    "One mold's tires keep failing at one place",
    "Those tires are diverted, if the surface check is enforced.",
    "Look at that place on the tires, and tell the quality engineer.",
    remedy="If the mold is damaged or dirty, have it repaired. If a plate or an insert was "
    "changed, run linesvc setup, and open the page Molds.",
)

CATALOGUE = tuple(value for value in tuple(globals().values()) if isinstance(value, Fault))


def faults_named(summary: str) -> list[Fault]:
    """Those that an UNINSPECTED tire's summary lists. Each is led by its code."""
    codes = dict.fromkeys(re.findall(r"(?:^|; )([A-Z]{3}-\d\d) ", summary))
    return [fault for code in codes for fault in CATALOGUE if fault.code == code]
