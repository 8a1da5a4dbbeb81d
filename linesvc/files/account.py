"""Who runs this program, as the operating system knows it."""

import os

import psutil


def os_user() -> str:
    """With the one who called sudo, since commands often run under the service's account."""
    user, caller = str(psutil.Process().username()), os.environ.get("SUDO_USER")
    return f"{user}, by sudo from {caller}" if caller and caller != user else user
