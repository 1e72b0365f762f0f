"""One file for each check. The access layer calls them, and `problems` is how they report."""
