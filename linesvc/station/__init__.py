"""The control loop, the worker that it directs, and their alarms and logs."""
