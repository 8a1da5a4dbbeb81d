"""Lets the PC trigger a camera that is wired to the beam."""

from linesvc.config import StationConfig


def with_software_trigger(config: StationConfig) -> StationConfig:
    """The light is fired as it always is."""
    camera, strobe = config.camera, config.strobe
    if strobe.is_fired_by_camera(config.is_wired):
        unfired = {"fire": None, "fire_coil": None}
        registers = strobe.registers.model_copy(update=unfired)
        channels = tuple(each.model_copy(update=unfired) for each in strobe.channels or ())
        strobe = strobe.model_copy(update={"registers": registers, "channels": channels or None})
    if config.is_wired:
        kept = tuple(
            {name: value for name, value in table.items() if not name.startswith("Trigger")}
            for table in camera.features
        )
        camera = camera.model_copy(update={"trigger": "software", "features": kept})
    return config.model_copy(update={"camera": camera, "strobe": strobe})
