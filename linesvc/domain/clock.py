"""The clock for deadlines, which every process of the station shares."""

import time

# Not `time.monotonic`: before Python 3.13 it ticks only every 16 ms on Windows.
now_s = time.perf_counter
