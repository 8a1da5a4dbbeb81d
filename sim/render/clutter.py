"""What good tires and their surroundings show besides their marks."""

from enum import StrEnum


class Clutter(StrEnum):
    """What could be taken for a mark or a crack, and is neither."""

    WHITE_LETTERS = "white_letters"
    WHITE_WALL = "white_wall"
    LABEL = "label"
    INSPECTOR_STAMP = "inspector_stamp"
    TREAD_STRIPES = "tread_stripes"
    CHALK = "chalk"
    RELEASE_FILM = "release_film"
    BEAD_GLARE = "bead_glare"  # Off the soap that eases the bead onto a rim.
    CONVEYOR_PAINT = "conveyor_paint"
    VENT_HAIRS = "vent_hairs"
    OLD_MARK = "old_mark"  # A wiped-off ghost beside the first mark.
    INK_SPECKS = "ink_specks"
    INK_LETTERS = "ink_letters"  # A stamped letter or number, with no frame.
    SQUARE_CODE = "square_code"


USUAL_CLUTTER = tuple(kind for kind in Clutter if kind is not Clutter.WHITE_WALL)

LINE_CLUTTER = {
    Clutter.LABEL: 1.0,
    Clutter.VENT_HAIRS: 0.5,
    Clutter.INSPECTOR_STAMP: 0.3,
    Clutter.TREAD_STRIPES: 0.5,
    Clutter.BEAD_GLARE: 0.2,
    Clutter.RELEASE_FILM: 0.15,
}
"""The share of the simulated line's tires that have each."""
