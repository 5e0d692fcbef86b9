"""Benchmarks, and the scripts behind the tables in docs/."""
