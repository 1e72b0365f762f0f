"""The chip as data: its pipes, memories, copy routes, kinds of core and dtypes. The machine is sized from these tables.

The chips' own profiles are in `ascendsim.chips`, which host tiling reads too.
"""
