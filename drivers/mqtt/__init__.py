"""The plant's MQTT broker."""
