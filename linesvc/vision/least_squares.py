"""Small weighted least-squares fits inside compiled loops, where LAPACK is slow to call."""

import numpy as np

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles


@fast_kernel
def least_squares(rows: Doubles, values: Doubles, weights: Doubles, damping: Doubles) -> Doubles:
    """The x for which `rows @ x` is nearest `values`, with each x[i] held to 0 by `damping[i]`."""
    size = len(damping)
    system = np.zeros((size, size + 1))
    for k in range(len(values)):
        if weights[k] > 0:
            for i in range(size):
                weighted = weights[k] * rows[k, i]
                for j in range(i + 1):
                    system[i, j] += weighted * rows[k, j]
                system[i, size] += weighted * values[k]
    for i in range(size):
        for j in range(i):
            system[j, i] = system[i, j]
    for i in range(size):  # Gauss-Jordan. The matrix is positive definite, so no pivoting.
        scale = 1 / (system[i, i] + damping[i] + 1e-9)
        for other in range(size):
            if other != i:
                factor = system[other, i] * scale
                for j in range(i + 1, size + 1):
                    system[other, j] -= factor * system[i, j]
        for j in range(i + 1, size + 1):
            system[i, j] *= scale
    solution = np.empty(size)
    for i in range(size):
        solution[i] = system[i, size]
    return solution
