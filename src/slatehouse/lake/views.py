"""Views that `slatehouse sql` offers beside the tables. Each is a file in `sql/views/`."""

# Each with the tables that it reads.
VIEWS = {
    "eval_summary": ("eval_metrics",),
    "eval_segments": ("eval_comparisons",),
    "eval_flags": ("eval_comparisons",),
    "sweep_summary": ("sweeps", "sweep_metrics", "sweep_comparisons"),
    "monitor_days": ("monitors",),
}
