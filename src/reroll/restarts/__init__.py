"""Run-time statistics and restart strategies, for any randomized algorithm."""
