"""The simulated camera: a server, and a GenTL producer that reaches it."""
