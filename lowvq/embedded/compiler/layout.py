"""Where each array lies in memory. The back ends and the comparisons with the host all use this one layout."""

from collections.abc import Iterable
from math import prod
from typing import Any

import numpy as np

from lowvq.embedded.compiler.tree import Function
from lowvq.embedded.compiler.types import Array, Record
from lowvq.kernels.fixed import COUNT_BITS

WORD = 4


class Layout:
    """Fields that no kernel touches are left out. Each array fills whole words, so a struct has no hidden padding."""

    def __init__(self, roots: Iterable[Function]) -> None:
        kept: set[tuple[Record, str]] = set()
        for root in roots:
            for parameter, *names in root.touched:
                member: Any = root.parameters[parameter]
                for name in names:
                    kept.add((member, name))
                    member = member[name]
        self._fields: dict[Record, dict[str, Any]] = {
            record: {name: member for name, member in record.fields if (record, name) in kept} for record, _ in kept
        }

    def fields(self, record: Record) -> dict[str, Array | Record]:
        return self._fields.get(record, {})

    def size(self, member: Array | Record) -> int:
        if isinstance(member, Array):
            return (member.shape[0] + spare_rows(member)) * _row_bytes(member)
        return sum(map(self.size, self.fields(member).values()))

    def offset(self, record: Any, names: Iterable[str]) -> int:
        """Of the member that these fields lead to."""
        offset = 0
        for name in names:
            members = self.fields(record)
            offset += sum(map(self.size, list(members.values())[: list(members).index(name)]))
            record = members[name]
        return offset

    def pack(self, member: Array | Record, value: Any) -> bytes:
        """The bytes of `value` in a little-endian chip's memory."""
        if isinstance(member, Array):
            if value.dtype != member.element:  # `Samples`, without the host's fraction
                value = (value >> COUNT_BITS).astype(member.element)
            return value.tobytes().ljust(self.size(member), b"\0")
        return b"".join(self.pack(inner, getattr(value, name)) for name, inner in self.fields(member).items())


def _row_bytes(array: Array) -> int:
    return prod(array.shape[1:]) * np.dtype(array.element).itemsize


def spare_rows(array: Array) -> int:
    """Rows added to end the array on a word, or because C has no empty arrays."""
    rows = array.shape[0]
    return next(spare for spare in range(WORD + 1) if rows + spare and (rows + spare) * _row_bytes(array) % WORD == 0)
