"""How results show themselves."""


class Displayed:
    """A result that draws itself in a terminal and in Jupyter."""
