"""A project on disk: its layout, settings, data and choice of store."""
