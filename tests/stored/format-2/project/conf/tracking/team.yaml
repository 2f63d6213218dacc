# Put your team server's address here; this one is where `pilewright server` listens by default.
# MLFLOW_TRACKING_URI overrides it. The login never goes here: it is read from
# MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD.
uri: http://127.0.0.1:5050
use_environment: true
