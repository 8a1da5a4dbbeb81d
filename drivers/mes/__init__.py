"""The plant's MES."""
