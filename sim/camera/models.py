"""Cameras that differ as real ones do. Each is a mock of a family's traits, not of a product."""

from dataclasses import replace

from sim.camera.features import CameraModel, Feature, one_of, switch

_TRIGGER, _LINE = "TriggerSelector", "LineSelector"
_NO_CLOCK: dict[str, Feature | None] = {"TimestampLatch": None, "TimestampLatchValue": None}
# Before version 2 of the standard's names, on GigE.
_OLDER_NAMES = _NO_CLOCK | {
    "AcquisitionBurstFrameCount": None,
    "ExposureTime": None,
    "ExposureTimeAbs": Feature("Float", 5000.0, 20, 1_000_000, plays="ExposureTime"),
    "TriggerDelay": None,
    "TriggerDelayAbs": Feature("Float", 0.0, 0, 1_000_000, plays="TriggerDelay"),
    "GevTimestampControlLatch": Feature("Command", plays="TimestampLatch"),
    "GevTimestampValue": Feature("Integer", writable=False, plays="TimestampLatchValue"),
    _TRIGGER: one_of("FrameStart", "AcquisitionStart"),
}

CAMERAS = {
    "standard": CameraModel("Has every feature under its standard name."),
    "allied-vision": CameraModel(
        "Its outputs are SyncOut1 and SyncOut2, and its first input is Line1.",
        _OLDER_NAMES
        | dict.fromkeys((_LINE, "LineMode", "LineSource"))
        | {
            "PixelFormat": one_of("Mono8", "RGB8Packed", "BayerGB8"),
            "TriggerSource": one_of("Freerun", "Line1", "Line2", "Software", selector=_TRIGGER),
            "SyncOutSelector": one_of("SyncOut1", "SyncOut2"),
            "SyncOutSource": one_of(
                "GPO", "Exposing", selector="SyncOutSelector", plays="LineSource"
            ),
        },
    ),
    "basler-ace": CameraModel(
        "Has only GainRaw, a 125 MHz clock, and the output Out1.",
        _OLDER_NAMES
        | {
            "Gain": None,
            "GainRaw": Feature("Integer", 0, 0, 240, plays="Gain", scale=0.1),
            "GevSCPSPacketSize": Feature("Integer", 1500, 220, 16404, step=4),
            "Statistic_Failed_Packet_Count": Feature("Integer", writable=False, of_stream=True),
            "ReceiveWindowSize": Feature("Integer", 16, 0, 255, of_stream=True),
            "GevTimestampTickFrequency": Feature("Integer", 125_000_000, writable=False),
            "PixelFormat": one_of("Mono8", "BayerBG8"),
            "TriggerSource": one_of("Line1", "Software", selector=_TRIGGER),
            _LINE: one_of("Line1", "Out1"),
            "LineMode": replace(
                one_of("Input", "Output", selector=_LINE),
                writable=False,
                defaults={"Out1": "Output"},
            ),
            "LineSource": one_of("UserOutput", "ExposureActive", selector=_LINE, only_for="Out1"),
        },
        ticks_per_s=125_000_000,
        transport="GEV",
    ),
    "basler-ace-2": CameraModel(
        "Can delay a trigger by only 10 ms.", {"TriggerDelay": Feature("Float", 0.0, 0, 10_000)}
    ),
    "daheng": CameraModel(
        "Its producer lists no serial number, and its output's signal is called Strobe.",
        {"LineSource": one_of("Off", "Strobe", selector=_LINE, only_for="Line1")},
        unanswered=("DEVICE_INFO_SERIAL_NUMBER",),
    ),
    "flir-blackfly": CameraModel(
        "Its trigger delay runs from 9 us to 65 ms, and it starts with gamma on.",
        {
            "TriggerDelay": Feature("Float", 9.0, 9, 65_520),
            "Gamma": Feature("Float", 0.8, 0, 4),
            "GammaEnable": switch(True),
        },
        transport="U3V",
    ),
    "flir-grasshopper": CameraModel(
        "Its latched clock is called Timestamp, and its trigger delay has a switch.",
        {
            "TimestampLatchValue": None,
            "Timestamp": Feature("Integer", writable=False, plays="TimestampLatchValue"),
            "TriggerDelayEnabled": switch(False),
            _TRIGGER: one_of("ExposureStart"),
        },
        transport="U3V",
    ),
    "hikrobot": CameraModel(
        "Has only the trigger FrameBurstStart, and its output's mode is Strobe.",
        {
            _TRIGGER: one_of("FrameBurstStart"),
            "AcquisitionBurstFrameCount": Feature("Integer", 3, 1, 1023),
            "LineMode": one_of("Input", "Strobe", selector=_LINE, only_for="Line1"),
            "LineSource": one_of("Off", "ExposureStartActive", selector=_LINE, only_for="Line1"),
            "StrobeEnabled": switch(False, selector=_LINE),
        },
    ),
    "bgr": CameraModel(
        "Its only color is BGR8, under its older name, with padding after each row.",
        {"PixelFormat": one_of("Mono8", "BGR8Packed"), _TRIGGER: one_of("AcquisitionStart")},
        row_padding=4,
    ),
    "slow": CameraModel("Takes 3.5 ms for each register.", access_s=0.0035),
    "no-clock": CameraModel(
        "Has no clock, and takes 30 ms to start its stream.", _NO_CLOCK, stream_start_s=0.03
    ),
    "sparse-producer": CameraModel(
        "Always sends chunk data, and its producer fails the optional inquiries.",
        {"ChunkModeActive": replace(switch(True), writable=False)},
        unanswered=(
            *("BUFFER_INFO_TLTYPE", "BUFFER_INFO_WIDTH", "BUFFER_INFO_HEIGHT"),
            *("BUFFER_INFO_PIXELFORMAT", "BUFFER_INFO_XPADDING", "BUFFER_INFO_IMAGEOFFSET"),
            *("STREAM_INFO_NUM_AWAIT_DELIVERY", "STREAM_INFO_DEFINES_PAYLOADSIZE"),
            *("DEVICE_INFO_VENDOR", "DEVICE_INFO_MODEL", "DEVICE_INFO_TLTYPE"),
        ),
        error_code=-1001,
    ),
    "user-set": CameraModel(
        "Starts with gamma, binning, chunks and a second trigger on.",
        {
            "Gamma": Feature("Float", 0.45, 0, 4),
            "BinningHorizontal": Feature("Integer", 2, 1, 4),
            "BinningVertical": Feature("Integer", 2, 1, 4),
            "ChunkModeActive": switch(True),
            _TRIGGER: one_of("FrameStart", "FrameBurstStart"),
            "TriggerMode": one_of("On", "Off", selector=_TRIGGER),
            "TriggerSource": one_of("Line0", "Software", selector=_TRIGGER),
        },
    ),
}
