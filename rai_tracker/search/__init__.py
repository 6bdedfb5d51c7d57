"""The sweep: proposals, workers, recovery and finalists."""
