"""A nightly recommender pipeline that learns from impression logs."""

import os

# Both libraries read these when imported, and report usage unless told not to.
os.environ["GX_ANALYTICS_ENABLED"] = "false"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
