"""Plans, runs and findings, laid out for people to read."""
