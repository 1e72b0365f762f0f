"""Seeded, time-boxed campaigns that hold a simulated kernel to its reference."""

from ._campaign import fuzz
from ._results import Campaign, Failure, Sighting

__all__ = ["Campaign", "Failure", "Sighting", "fuzz"]
