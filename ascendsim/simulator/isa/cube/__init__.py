"""The cube unit: the copies that feed it, its products, and the way out for their results."""
