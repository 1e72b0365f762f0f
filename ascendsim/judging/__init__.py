"""Whether an output is right, whether the kernel can give it, and what went wrong with it."""
