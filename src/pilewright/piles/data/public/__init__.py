"""The two public sets of measured pile tests, and how each becomes our table."""
