"""What `triton.language` offers. Each function adds nodes to the graph that is being built."""
