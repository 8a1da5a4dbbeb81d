"""What `linesvc check` tries. Nothing here changes the PLC's data or reports to the MES."""
