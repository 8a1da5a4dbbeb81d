"""What a process must ask of Windows, and gets elsewhere without asking."""

import ctypes
import statistics
import sys
import threading

from linesvc.domain import clock

_POWER_THROTTLING = 4
_EXECUTION_SPEED, _IGNORE_TIMER_RESOLUTION = 1, 4


def prepare_process() -> None:
    """Call it in each process."""
    if sys.platform == "win32":
        # Waits end on a tick of 15.6 ms unless the process itself asks for less.
        ctypes.WinDLL("winmm").timeBeginPeriod(1)
        # Windows 11 ignores that, and slows the process too, while it shows no window.
        policy = (ctypes.c_uint32 * 3)(1, _EXECUTION_SPEED | _IGNORE_TIMER_RESOLUTION, 0)
        this_process = ctypes.c_void_p(-1)
        ctypes.WinDLL("kernel32").SetProcessInformation(
            this_process, _POWER_THROTTLING, policy, ctypes.sizeof(policy)
        )


def timer_tick_ms() -> float:
    """How long a wait of 1 ms takes, of the kind that the control loop makes."""
    never, waits_s = threading.Event(), []
    for _ in range(15):
        start_s = clock.now_s()
        never.wait(0.001)
        waits_s.append(clock.now_s() - start_s)
    return 1000 * statistics.median(waits_s)
