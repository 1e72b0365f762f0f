"""The vector unit's instructions on local memory."""
