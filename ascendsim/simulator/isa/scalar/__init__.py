"""The scalar unit's instructions."""
