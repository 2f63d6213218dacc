"""The pile paper's product-unit network."""
