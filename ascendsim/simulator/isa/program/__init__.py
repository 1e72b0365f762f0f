"""Block operations for ports of Triton programs."""
