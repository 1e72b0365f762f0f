"""The checks, one to a file. Instructions tell them what they touch, and they report what is wrong with it."""
