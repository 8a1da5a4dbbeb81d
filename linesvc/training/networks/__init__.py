"""Makes the files in `vision/weights` from nothing but the renderer and a seed."""
