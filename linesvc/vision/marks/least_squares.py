"""Small weighted least-squares problems, for kernels. Numba's solver compiles slowly."""

import numpy as np

from linesvc.vision.compiled import kernel
from linesvc.vision.marks.arrays import Floats


@kernel
def normal_equations(equations: Floats, count: int) -> Floats:
    """Sum up the first `count` rows, each of slopes, then a residual, then a weight."""
    unknowns = equations.shape[1] - 2
    system = np.zeros((unknowns, unknowns + 1))
    for row in range(unknowns):
        for column in range(row, unknowns + 1):
            total = 0.0
            for i in range(count):
                total += equations[i, unknowns + 1] * equations[i, row] * equations[i, column]
            system[row, column] = total
            if column < unknowns:
                system[column, row] = total
    return system


@kernel
def solve(system: Floats) -> None:
    """Leave the solution of a positive definite system in its last column."""
    rows, columns = system.shape
    for pivot in range(rows):
        for column in range(columns - 1, pivot - 1, -1):
            system[pivot, column] /= system[pivot, pivot]
        for row in range(rows):
            if row != pivot:
                for column in range(columns - 1, pivot - 1, -1):
                    system[row, column] -= system[row, pivot] * system[pivot, column]
