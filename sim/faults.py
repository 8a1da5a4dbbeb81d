"""The faults that the simulated line can have, each switched on and off by name."""

from enum import StrEnum


class SimFault(StrEnum):
    CAMERA_UNPLUGGED = "camera-unplugged"  # It comes back with its settings lost.
    CAMERA_LOST_FRAME = "camera-lost-frame"
    CAMERA_INCOMPLETE_FRAME = "camera-incomplete-frame"
    CAMERA_STRAY_TRIGGER = "camera-stray-trigger"
    CAMERA_HANG = "camera-hang"
    CAMERA_CRASH = "camera-crash"  # Takes the process that hosts the producer with it.
    CAMERA_SAME_PICTURE = "camera-same-picture"
    CAMERA_OUT_OF_FOCUS = "camera-out-of-focus"

    BURST_FRAME_LOST = "burst-frame-lost"  # These three befall the second shot of each burst.
    BURST_FRAME_LATE = "burst-frame-late"
    BURST_FRAME_DOUBLED = "burst-frame-doubled"
    ONE_LIGHT_DEAD = "one-light-dead"  # The second.
    LIGHTS_SWAPPED = "lights-swapped"  # The cables of the second and the third.

    STROBE_DEAD = "strobe-dead"
    STROBE_LINK_DOWN = "strobe-link-down"
    LIGHT_DIM = "light-dim"
    LIGHT_OVEREXPOSED = "light-overexposed"
    LIGHT_DRIFT = "light-drift"
    LIGHT_TINTED = "light-tinted"  # Green, until the camera's white balance makes up for it.

    BEAM_BOUNCE = "beam-bounce"
    TIRES_TOO_CLOSE = "tires-too-close"
    TIRES_TOUCHING = "tires-touching"
    TIRE_OUT_OF_FRAME = "tire-out-of-frame"
    NO_TIRE = "no-tire"
    BELT_STOPPED = "belt-stopped"
    BARCODE_UNREADABLE = "barcode-unreadable"
    BARCODE_NOREAD_TEXT = "barcode-noread-text"
    BARCODE_FRAMED = "barcode-framed"
    BARCODE_REPEATED = "barcode-repeated"
    PHOTO_EYE_DOWN = "photo-eye-down"
    READER_DOWN = "reader-down"
    READER_LATE = "reader-late"
    STAMP_WEAR = "stamp-wear"

    PLC_LINK_DOWN = "plc-link-down"
    PLC_LATE_REPLIES = "plc-late-replies"
    PLC_BLACK_HOLE = "plc-black-hole"
    PLC_LATE_WRITE = "plc-late-write"
    PLC_STOP = "plc-stop"
    PLC_RESTART = "plc-restart"
    PLC_COUNTER_WRAP = "plc-counter-wrap"
    PLC_COUNTER_JUMP = "plc-counter-jump"
    PLC_TORN_READ = "plc-torn-read"
    PLC_TORN_ENTRY = "plc-torn-entry"
    PLC_DOWNLOAD = "plc-download"  # Tire numbers start over.
    PLC_PUT_GET_OFF = "plc-put-get-off"
    PLC_WRONG_LAYOUT = "plc-wrong-layout"
    PLC_OLD_BLOCK = "plc-old-block"  # Revision 0 of the function block.
    PLC_OPTIMIZED_BLOCK = "plc-optimized-block"
    PLC_SHORT_BLOCK = "plc-short-block"
    DIVERTER_FAILS = "diverter-fails"
    BYPASS_KEY = "bypass-key"
    TEST_KEY = "test-key"
    RESET_BUTTON = "reset-button"
    PLC_RELEASES_ALL = "plc-releases-all"  # A mistake in its program.
    PLC_REAL = "plc-real"  # It stops saying that it is simulated.

    MES_DOWN = "mes-down"
    MES_SLOW = "mes-slow"
    MES_TOKEN_REFUSED = "mes-token-refused"
    MES_REFUSES = "mes-refuses"
    MES_BUSY = "mes-busy"
    MES_ERROR = "mes-error"
    MES_MALFORMED = "mes-malformed"
    MES_HUGE_REPLY = "mes-huge-reply"
    MES_UNKNOWN_BARCODE = "mes-unknown-barcode"
    MES_LOST_REPLY = "mes-lost-reply"
    MQTT_DOWN = "mqtt-down"


Switches = set[SimFault]
"""The faults that are on. Every simulated device looks into the same set, and none iterates it."""

OF_A_BURST = (
    SimFault.BURST_FRAME_LOST,
    SimFault.BURST_FRAME_LATE,
    SimFault.BURST_FRAME_DOUBLED,
    SimFault.ONE_LIGHT_DEAD,
    SimFault.LIGHTS_SWAPPED,
)
"""They do nothing to a station with one light."""


def lamp_behind(channel: int, faults: Switches) -> int | None:
    """The lamp that a controller's channel lights, if any. Both count from 0."""
    lamp = {1: 2, 2: 1}.get(channel, channel) if SimFault.LIGHTS_SWAPPED in faults else channel
    return None if lamp == 1 and SimFault.ONE_LIGHT_DEAD in faults else lamp
