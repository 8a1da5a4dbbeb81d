"""Made-up defects, blemishes and relief, so that a line can train with good tires alone.

Nobody knows what this line's defects will look like, so every trait is drawn from a wide range.
"""
