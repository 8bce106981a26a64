"""Names for the array types that the engine passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

# A strength for each sample: 0 is no, NaN is unknown, and the score is the strength capped at 1.
# A plain yes is infinite, so that it never caps the graded signal that it is combined with.
Signal = NDArray[np.float32]
YES = np.float32(np.inf)
NO = np.float32(0)
UNKNOWN = np.float32(np.nan)
