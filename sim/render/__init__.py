"""The renderer: seeded pictures of tires, with the truth about each.

A `scene` says what stands under which lamps and camera, and `presets` draws scenes by lot.
`picture.render` follows the light. The `mold` gives the rubber its height, `skin` and `damage`
change that for one tire, `light` shades it, `body` puts it under the pinhole camera of `view`,
`stamp` and `decals` add ink, and `sensor` takes the picture.
"""
