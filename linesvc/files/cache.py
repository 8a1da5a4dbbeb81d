"""Where things that can be made again are kept between runs."""

import os
import sys
from pathlib import Path


def cache_folder() -> Path:
    """The user's cache folder for linesvc. It may not exist yet."""
    variable = "LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME"
    return Path(os.environ.get(variable) or Path.home() / ".cache", "linesvc")
