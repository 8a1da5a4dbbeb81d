"""Arrays in, values out: the tire, its marks and its surface."""
