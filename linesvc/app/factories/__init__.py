"""One factory for each kind of device, which `run` and `check` both use.

A factory imports a driver only once it is chosen, so that a device's library is loaded in no
process but the one that talks to it.
"""
