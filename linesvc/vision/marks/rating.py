"""The five levels of completeness."""

# The published table has the same steps for every shape, counted from its qualifying limit.
_STEPS = (5.0, 0.0, -10.0, -25.0)

WORST_LEVEL = len(_STEPS) + 1


def rate(completeness: float, qualified_above: float) -> int:
    """The level, from 1 (intact) to 5, of an unrounded completeness. A NaN is level 5."""
    return WORST_LEVEL - sum(completeness > qualified_above + step for step in _STEPS)
