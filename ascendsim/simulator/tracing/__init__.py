"""Replays of a run, and what is worked out from their traces. `checks/trace.py` is the compiled side."""
