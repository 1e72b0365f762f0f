"""The typed graph of blocks that a kernel becomes."""
