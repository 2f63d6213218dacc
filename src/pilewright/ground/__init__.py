"""The ground, whatever stands in it: soil classes, SPT and cone tests, logs and profiles."""
