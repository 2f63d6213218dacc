"""Models of a pile's load-settlement curve, learned and published."""
