"""One driver a device. Each turns its library's exceptions into our faults."""
