"""In-line inspection of tire marking points and sidewall cracks."""

__version__ = "0.1.0"
