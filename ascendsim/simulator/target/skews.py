"""Which way a run moves each of the cube unit's sums. A higher number is the seed of a way for each sum."""

NO_SKEW, ALL_UP, ALL_DOWN, FIRST_SEED = range(4)
