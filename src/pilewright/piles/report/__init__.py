"""The pile study's own sections of the report, and the paper's protocol."""
