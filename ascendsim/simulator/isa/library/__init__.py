"""The high-level vector API. Each call is one instruction, which models its contract and computes with NumPy."""
