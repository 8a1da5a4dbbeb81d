"""Questions asked of the records: trace, replay, reports and trends."""
