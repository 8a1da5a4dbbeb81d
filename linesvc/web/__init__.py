"""The read-only status page, health check and metrics."""
