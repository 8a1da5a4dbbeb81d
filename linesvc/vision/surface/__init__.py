"""The surface check, which asks whether everything on a sidewall is explained.

`recognition` finds the tire's `mold` by its `relief`, and `alignment` lays the strip on it.
`residual` takes off what the mold explains, and splits the rest by scale. At each scale,
`candidates` picks the places that differ most from good tires, `texture` describes them by HOG
and LBP, and the `classifier` scores them. `check` puts it together, and `regions` names
what it found.
"""
