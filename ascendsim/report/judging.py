"""The name under which release 0.1 pickled `judge`, as for a pool of processes. It lives in `judging`."""

from ..judging.deciding import judge

__all__ = ["judge"]
