"""The host's side of a launch: the device, its memory, and the scheduler of its cores."""
