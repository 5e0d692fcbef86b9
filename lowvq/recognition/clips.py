"""Many short recordings in one call without the GIL, so that threads do not queue for it between files.

The loop calls the pipeline's machine code by its address. Calling the kernels by name would compile them all again.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types

from lowvq.kernels import flow
from lowvq.kernels.host import entry_point
from lowvq.kernels.language import Floats, Ints, floats
from lowvq.recognition.stream import INT16_SCALE, Stream, Word

intrinsic: Any = numba.extending.intrinsic  # its annotations count the context among a call's arguments


class ClipStream(Stream):
    """Gives each clip the words that a new stream would. Unlike that, it can be used again."""

    def decode_each(self, clips: Sequence[np.ndarray]) -> list[list[Word]]:
        """Clips are finite float32 [n, microphones] at the model's rate, within ±1."""
        tables, hop = self.assembly.tables, self.assembly.hop
        samples = np.concatenate(clips).ravel()
        samples *= INT16_SCALE
        ends = np.cumsum([clip.size for clip in clips])
        most = [len(clip) // hop + tables.tail + 1 for clip in clips]  # no hop ends two words
        rows, found = (np.empty((count, self._rows.shape[1]), np.int32) for count in (max(most), sum(most)))
        counts = np.empty(len(clips), np.int32)
        _decode_each(self._entry, tables, self.state, samples, ends, rows, found, counts)
        words = []
        for clip, (first, last) in zip(clips, pairwise([0, *counts.tolist()]), strict=True):
            self._samples, self._rows, self.state.heard[0] = len(clip), found[first:last], last - first
            words.append(self._heard())
        return words

    @cached_property
    def _entry(self) -> int:
        return _address(flow.feed_or_flush, self.assembly.tables, self.state, floats(1), 0, 0, self._rows)


def _address(kernel: Any, *arguments: object) -> int:
    """Of the kernel's machine code for arguments like these."""
    kernel.compiled.compile(signature := tuple(map(numba.typeof, arguments)))
    compiled = kernel.compiled.overloads[signature]
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


@intrinsic
def _call(_context: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, given: Any) -> None:
        kinds = types.int64, arguments.types  # room for any kernel's result, which is dropped
        function = builder.inttoptr(given[0], context.call_conv.get_function_type(*kinds).as_pointer())
        context.call_conv.call_function(builder, function, *kinds, cgutils.unpack_tuple(builder, given[1]))

    return types.void(address, arguments), generate


@intrinsic
def _clear(_context: Any, state: Any) -> Any:
    def clear(context: Any, builder: Any, kind: Any, value: Any) -> None:
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, value)
            cgutils.memset(builder, array.data, builder.mul(array.nitems, array.itemsize), 0)
        else:
            for index, part in enumerate(kind):
                clear(context, builder, part, builder.extract_value(value, index))

    return types.void(state), lambda context, builder, _, given: clear(context, builder, state, *given)


@entry_point
def _decode_each(
    entry: int, tables: Any, state: Any, samples: Floats, ends: Ints, rows: Ints, found: Ints, counts: Ints
) -> None:
    """`found` gets the rows of every word, and `counts` how many there are by the end of each clip."""
    count = 0
    for clip in range(len(ends)):
        _clear(state)
        for last in range(2):
            stop = flow.END if last else ends[clip]
            _call(entry, (tables, state, samples, ends[clip - 1] if clip else 0, stop, rows))
            for row in range(state.heard[0]):
                for column in range(rows.shape[1]):
                    found[count, column] = rows[row, column]
                count += 1
        counts[clip] = count
