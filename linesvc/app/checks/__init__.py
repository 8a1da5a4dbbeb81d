"""What `linesvc check` tries. Nothing here writes to the PLC or reports to the MES."""
