"""Picks drivers from the config and wires the parts together."""
