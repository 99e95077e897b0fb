"""Offline evaluation: metrics with intervals, baselines, the funnel, sweeps and monitors."""
