"""What the outline is asked for, and does not achieve. docs/measurements.md says how often."""

import pytest

DIM_BEAD = pytest.mark.xfail(
    reason="an edge in shade, about as bright as the liner or tread beside it, is misplaced"
)
