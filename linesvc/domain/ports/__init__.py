"""What the station may rely on from each device."""
