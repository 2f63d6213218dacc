"""A pile model of soil means: product units inside Fleming's curve."""
