"""Small weighted least-squares fits inside compiled loops, where LAPACK is slow to call."""

import numpy as np

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.ellipse import Doubles


@fast_kernel
def least_squares(rows: Doubles, values: Doubles, weights: Doubles, damping: Doubles) -> Doubles:
    """The x for which `rows @ x` is nearest `values`, with each x[i] held to 0 by `damping[i]`."""
    size, count = len(damping), 0
    # With each term's values side by side, their products are summed several at a time.
    terms = np.empty((size + 1, len(values)))
    for k in range(len(values)):
        if weights[k] > 0:
            root = np.sqrt(weights[k])
            for i in range(size):
                terms[i, count] = root * rows[k, i]
            terms[size, count], count = root * values[k], count + 1
    system = np.empty((size + 1, size + 1))
    for i in range(size):
        for j in range(i, size + 1):
            total = 0.0
            for k in range(count):
                total += terms[i, k] * terms[j, k]
            system[i, j] = system[j, i] = total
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
