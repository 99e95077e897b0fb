"""Offline evaluation: metrics with intervals, baselines, the funnel and sweeps."""
