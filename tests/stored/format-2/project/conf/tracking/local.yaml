# Runs and models stay in this project's mlruns/, whatever the environment says.
uri: null
use_environment: false
