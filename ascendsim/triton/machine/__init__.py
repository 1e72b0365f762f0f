"""All that this front end knows of the machine."""
