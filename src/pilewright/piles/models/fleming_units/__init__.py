"""The default pile model: product units inside Fleming's curve."""
