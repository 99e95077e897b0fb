"""Jobs, partitions, the schedule and how the command line launches them."""
