"""The local page, and the same calls as JSON. It has no geotechnics of its own."""
