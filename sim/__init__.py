"""A simulated line: real protocol servers around a belt that knows the ground truth."""
