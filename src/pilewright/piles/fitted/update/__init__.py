"""What load tests at a site say of their own piles and of others, for any pile model."""
