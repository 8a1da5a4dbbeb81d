"""Seeded pictures of tires, with the truth about each.

`presets` draws a `scene.Scene` by lot, and `picture.render` photographs it.
"""
