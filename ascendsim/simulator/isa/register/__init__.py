"""Instructions that stand for the 950's register-level code."""
