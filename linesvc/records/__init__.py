"""What outlives the process: the database, the MES outbox and the evidence images."""
