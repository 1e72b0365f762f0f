"""The vendor's operators, one package each: host tiling, host code, a file for each path, and the defects."""
