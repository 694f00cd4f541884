"""What the benchmarks of running controllers share."""
