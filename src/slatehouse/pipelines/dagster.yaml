# Dagster's instance settings for a project. Edit freely: slatehouse writes this file only once.
telemetry:
  enabled: false
nux:
  enabled: false
# A lake has one writer, so further runs wait in the queue.
concurrency:
  runs:
    max_concurrent_runs: 1
# Progress reaches the event log. Capturing raw output as well would start two more processes a run.
python_logs:
  managed_python_loggers: [slatehouse]
  python_log_level: INFO
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
# Keeps the event log's files open, which saves several seconds a run.
instance_class:
  module: slatehouse.pipelines.instance
  class: Instance
