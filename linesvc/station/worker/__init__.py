"""The process that owns the camera, the strobe and the frames, and its supervisor.

The GenICam binding holds the GIL in native calls and can hang or crash the interpreter, so it
must not share a process with the PLC's heartbeat.
"""
