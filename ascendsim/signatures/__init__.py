"""Each operator's arguments, as `reference`, `simulator` and `npu` all take them.

`bind` turns what a caller passed into NumPy arrays and plain options, and refuses what has no meaning. What only the
chip refuses, such as a dtype, is left to host tiling. It never reads an array's elements.
"""
