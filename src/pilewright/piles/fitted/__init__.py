"""What surrounds any fitted pile model: intervals, factors, tested range and updates."""
