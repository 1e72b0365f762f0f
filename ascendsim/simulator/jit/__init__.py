"""The bridge to numba, and its only importer: raw memory, records, handles, formulas and lazily linked routines."""
