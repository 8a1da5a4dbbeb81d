"""The station's own OPC UA server."""
