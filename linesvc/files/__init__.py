"""The files that people hand to the station or take from it."""
