"""Where a kernel's time goes. `docs/profile.md` describes the model.

A profile is a replay. The access layer hands its events to `events`, which times them on each pipe's clock, runs them
through the L2 (`traffic`) and the UB's banks (`banks`), and learns which waits order something (`waits`). That is
compiled, and adds up into the records of `tallies`. The host's `profiler` owns those, and `summary` makes a Profile.
"""
