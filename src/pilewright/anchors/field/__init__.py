"""Screwed-in anchors, by published methods. Nothing here is learned."""
