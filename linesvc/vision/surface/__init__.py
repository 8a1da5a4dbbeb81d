"""The surface check, which asks whether everything on a sidewall is explained.

`sidewall` unwraps it and leaves out what it recognizes. `mold_library` finds its mold, `residual`
takes off what that explains, and `judge` scores the `candidates` that are left, by HOG and LBP.
The `verifier` has a say in close calls.
"""
