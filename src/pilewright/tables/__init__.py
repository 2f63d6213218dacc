"""A project's own task: any table of tests, with one positive measurement to predict."""
