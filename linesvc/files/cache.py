"""Where things that can be made again are kept between runs."""

from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """The user's cache folder for linesvc. It may not exist yet."""
    return platformdirs.user_cache_path("linesvc", appauthor=False)
