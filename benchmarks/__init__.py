"""Benchmarks. Each ``bench_*`` module has a ``run()`` that yields `harness.Row`."""
