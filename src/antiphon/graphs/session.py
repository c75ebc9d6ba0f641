"""The fast path: an exported graph on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime

from antiphon.graphs.program import Array
from antiphon.workers import cores

MAX_THREADS = 4  # a frame is too little work for more
_DTYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64}


class GraphProgram:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(cores(), MAX_THREADS)
        options.log_severity_level = 4  # failures still raise
        # Graphs take turns on the same cores: an idle one must not keep spinning.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # A thread that spins for long uses up its turn on a core that another process wants too.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "50")
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
        self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def rows(self, count: int) -> GraphRows:
        return GraphRows(self.session, count)


class GraphRows:
    """State lives in NumPy arrays that the graph reads and writes in place.

    A ring is bound as both input and output, so only its new slots are written. Other state may
    still be read after its successor is made, so it is written aside and copied back.
    """

    def __init__(self, session: onnxruntime.InferenceSession, count: int) -> None:
        self._session = session
        self._state: dict[str, Array] = {
            item.name: np.zeros((count, *item.shape[1:]), _DTYPES[item.type])
            for item in session.get_inputs()
            if not item.name.startswith("input")
        }
        self._aside = {k: np.zeros_like(v) for k, v in self._state.items() if k.startswith("state")}
        self._outputs = [x.name for x in session.get_outputs() if x.name.startswith("output")]
        self._bindings: dict[tuple[int, int], onnxruntime.IOBinding] = {}

    def _bind(self, rows: slice) -> onnxruntime.IOBinding:
        binding = self._session.io_binding()
        for name in self._outputs:
            binding.bind_output(name)
        for name, array in self._state.items():
            held, updated = array[rows], self._aside.get(name, array)[rows]
            binding.bind_input(name, "cpu", 0, held.dtype, held.shape, held.ctypes.data)
            binding.bind_output(
                f"next_{name}", "cpu", 0, held.dtype, held.shape, updated.ctypes.data
            )
        return binding

    def run(self, inputs: Sequence[Array], first: int = 0) -> list[Array]:
        last = first + len(inputs[0])
        if (first, last) not in self._bindings:
            self._bindings[first, last] = self._bind(slice(first, last))
        binding = self._bindings[first, last]
        inputs = [np.ascontiguousarray(array) for array in inputs]  # alive until the run ends
        for index, array in enumerate(inputs):
            binding.bind_cpu_input(f"input_{index}", array)
        for name in self._outputs:
            binding.bind_output(name)  # or the last run's array would be written again
        self._session.run_with_iobinding(binding)
        for name, updated in self._aside.items():
            self._state[name][first:last] = updated[first:last]
        results = binding.get_outputs_as_ortvaluevector()
        return [results[index].numpy().copy() for index in range(len(self._outputs))]

    def reset(self, row: int) -> None:
        for array in self._state.values():
            array[row] = 0

    def fork(self, source: int, target: int) -> None:
        for array in self._state.values():
            array[target] = array[source]
