"""What the logs owe to the system that made them: position bias, off-policy estimates, alerts."""
