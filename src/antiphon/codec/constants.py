"""What Mimi's codes look like."""

import numpy as np
from numpy.typing import NDArray

CODEBOOKS = 8
CODEBOOK_SIZE = 2048
FEATURES = 256  # the semantic projection before quantising: the ear features
MAX_FRAMES = 16  # the most that one call of the network takes

# A frame that Mimi gives for digital silence, and that decodes to silence when repeated.
SILENCE = (1316, 1211, 1697, 164, 1736, 1572, 666, 1648)

Codes = NDArray[np.int64]  # [frames, 8]
Features = NDArray[np.float32]  # [frames, 256]
