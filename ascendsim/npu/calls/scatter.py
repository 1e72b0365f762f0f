"""What the two scatter operators' calls have in common."""

from collections.abc import Mapping
from typing import Any

import numpy as np


def shaped_like_var(outputs: tuple[np.ndarray, ...], arguments: Mapping[str, Any]) -> tuple[np.ndarray, ...]:
    return (outputs[0].view(arguments["var"].dtype).reshape(arguments["var"].shape),)
