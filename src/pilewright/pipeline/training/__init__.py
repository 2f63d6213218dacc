"""From a task's tests and settings to a run folder. Nothing here calls MLflow."""
