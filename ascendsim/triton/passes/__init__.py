"""Analyses of a graph, and the nodes that the checks add to it."""
