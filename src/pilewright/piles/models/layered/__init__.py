"""The default pile model: product units for each layer, on a compressible pile."""
