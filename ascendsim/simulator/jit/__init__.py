"""The bridge to numba: raw memory, records, handles and lazily linked routines. It knows nothing of Ascend."""
