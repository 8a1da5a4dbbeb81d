"""How well a model sorts pictures whose class is known."""
