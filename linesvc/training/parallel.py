"""Work on two cores. OpenCV, NumPy and the SVM solver let go of Python's lock."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

from linesvc.domain.progress import Progress, silent

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_THREADS = 2  # More would take the cores of a running station, and memory for each.


def in_parallel(
    work: Callable[[_Item], _Result],
    items: Sequence[_Item],
    stage: str = "",
    progress: Progress = silent,
) -> list[_Result]:
    """The results, in the order of the items."""
    results, pool = [], ThreadPoolExecutor(_THREADS)
    try:
        with threadpool_limits(1):
            for result in pool.map(work, items):
                results.append(result)
                progress(stage, len(results), len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
