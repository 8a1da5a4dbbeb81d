"""In-line inspection of tire marking points and sidewall damage."""

__version__ = "0.3.0"
