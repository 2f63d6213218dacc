# Runs and models stay in this project's mlruns/, unless MLFLOW_TRACKING_URI names a server.
uri: null
use_environment: true
