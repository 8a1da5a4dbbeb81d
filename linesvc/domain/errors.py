"""Errors whose message is for the user, shown without a traceback."""


class InputError(Exception):
    """A file or folder cannot be used, or a check failed. Exit status 1."""


class ConfigError(Exception):
    """The call or the configuration is wrong. Exit status 2."""
