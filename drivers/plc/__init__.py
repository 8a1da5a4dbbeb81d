"""A Siemens PLC, over S7."""
