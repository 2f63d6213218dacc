"""What is done with trained runs: register, compare, promote, reproduce and publish."""
