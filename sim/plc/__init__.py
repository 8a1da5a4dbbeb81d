"""The simulated PLC: its program, and the S7 server in front of it."""
