"""What `triton.jit`, `triton.autotune` and `triton.heuristics` return."""
