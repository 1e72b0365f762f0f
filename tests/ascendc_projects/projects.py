from pathlib import Path

import numpy as np

SCALE = Path(__file__).parent / "scale"
KEEP_POSITIVE = "repository/index/keep_positive"
LIST_FILL = "repository/index/list_fill"
X = np.arange(3000, dtype=np.float32)


def scaled(x, bias, factor):
    return x * x.dtype.type(factor) + bias if bias is not None else x * x.dtype.type(factor)
