"""A trained net in whole numbers, as every float would take memory on the chip. learn/packing.py packs it.

ONE stands for 1.0. The packed net is a list of 16-bit words, each with ZERO added so that none is negative,
and the scratch space holds 32-bit words with WORK_ZERO added. Viper, which compiles these functions to
machine code, reads memory as unsigned. It checks no index, so `IntegerNet` checks the sizes first.
"""

import struct
import sys

from .dimensions import NO_RETURN, READINGS
from .drivers import const

TYPE_CHECKING = False
if TYPE_CHECKING or sys.implementation.name != "micropython":
    from .viper_stand_ins import micropython, ptr16, ptr32

ONE = const(4096)
ZERO = const(32768)
WORK_ZERO = const(1 << 28)
TABLE_SIZE = NO_RETURN + 1
TANH_SIZE, TANH_STEP = 322, 64  # tanh from 0 to 5, every TANH_STEP / ONE
BUMP_OUTPUTS = const(30)
BUMP_CENTRES = 291
NUDGER_HIDDEN = 16

HEADER = "<5H"  # is it steering, inputs, hidden units, outputs, scaling tables (1 or 16)
HEADER_WORDS = 5


class IntegerNet:
    """After the header come the scaling tables, tanh, and the two layers.

    A layer has a row for each unit: how far to shift the sum right, a weight for each input, and the bias.
    """

    def __init__(self, packed: "bytes | bytearray") -> None:
        if len(packed) < 2 * HEADER_WORDS:
            raise ValueError("the net is cut short")
        self.is_steering, self.inputs, self.hidden, self.outputs, tables = struct.unpack_from(HEADER, packed)
        if tables not in (1, READINGS) or self.inputs < READINGS or not (self.hidden and self.outputs):
            raise ValueError("the net has an impossible shape")
        self.packed = packed
        self._table_stride = TABLE_SIZE if tables > 1 else 0
        self._tanh_at = HEADER_WORDS + tables * TABLE_SIZE
        self._first_layer_at = self._tanh_at + TANH_SIZE
        self._second_layer_at = self._first_layer_at + self.hidden * (self.inputs + 2)
        self.end = self._second_layer_at + self.outputs * (self.hidden + 2)
        if len(packed) < 2 * self.end:
            raise ValueError("the net is cut short")
        self.outputs_at = self.inputs + self.hidden  # the scratch space is inputs, hidden units, outputs
        self.work = bytearray(4 * (self.outputs_at + self.outputs))

    def forward(self, ranges: bytes, first_zone: int) -> None:
        """Run the net on the 16 readings that start at `first_zone`, leaving its outputs in `work`.

        Any further inputs must be in `work` already.
        """
        self._look_up(ranges, first_zone)
        self._layer(self._first_layer_at, 0, self.inputs, self.hidden)
        self._squash(self.inputs, self.outputs_at)
        self._layer(self._second_layer_at, self.inputs, self.hidden, self.outputs)

    def nudger_words(self) -> int:
        return int(NUDGER_HIDDEN * (self.outputs_at + 2) + 2 * (NUDGER_HIDDEN + 2))

    def nudge(self, nudger_at: int) -> "tuple[int, int]":
        """Run a practised net's nudger on the inputs and the hidden units. It overwrites the outputs."""
        first, end = self.outputs_at, self.outputs_at + NUDGER_HIDDEN
        self._layer(nudger_at, 0, first, NUDGER_HIDDEN)
        self._squash(first, end)
        self._layer(nudger_at + NUDGER_HIDDEN * (first + 2), first, NUDGER_HIDDEN, 2)
        veer, hurry = struct.unpack_from("<2i", self.work, 4 * end)
        return veer - WORK_ZERO, hurry - WORK_ZERO

    @micropython.viper
    def _look_up(self, ranges: object, first_zone: int) -> object:  # viper cannot read `-> None`
        words, work, zones = ptr16(self.packed), ptr32(self.work), ptr16(ranges)
        table, stride, furthest = int(HEADER_WORDS), int(self._table_stride), int(NO_RETURN)
        lift = WORK_ZERO - ZERO
        for index in range(int(READINGS)):
            reading = zones[first_zone + index]
            if reading > furthest:
                reading = furthest
            work[index] = words[table + reading] + lift
            table += stride
        return None

    @micropython.viper
    def _layer(self, row: int, inputs_at: int, inputs: int, units: int) -> object:
        words, work = ptr16(self.packed), ptr32(self.work)
        end = inputs_at + inputs
        for unit in range(units):
            shift = words[row] & 31
            total, index = 0, inputs_at
            while index < end:  # quicker than `for`, and most of the net's time goes here
                row += 1
                total += (words[row] - ZERO) * (work[index] - WORK_ZERO)
                index += 1
            total += (words[row + 1] - ZERO) * ONE
            # Only a damaged net overflows, and the mask keeps even its sums inside a word.
            work[end + unit] = ((total >> shift) + WORK_ZERO) & 0x3FFFFFFF
            row += 2
        return None

    @micropython.viper
    def _squash(self, first: int, end: int) -> object:
        words, work = ptr16(self.packed), ptr32(self.work)
        tanh_at, step = int(self._tanh_at), int(TANH_STEP)
        largest = (int(TANH_SIZE) - 2) * step
        for place in range(first, end):
            value = work[place] - WORK_ZERO
            sign = 1
            if value < 0:
                sign = -1
            value *= sign
            if value > largest or value < 0:
                value = largest
            entry = tanh_at + value // step
            squashed = words[entry] - ZERO + (words[entry + 1] - words[entry]) * (value % step) // step
            work[place] = squashed * sign + WORK_ZERO
        return None

    @micropython.viper
    def strongest(self) -> int:
        """The number of the largest output."""
        work, first = ptr32(self.work), int(self.outputs_at)
        best = 0
        for output in range(int(self.outputs)):
            if work[first + output] > work[first + best]:
                best = output
        return best

    @micropython.viper
    def closest_bump(self, bump_at: int, lowest: int, highest: int, step: int) -> int:
        """Among these centres, the best match's squared error in ONEths, times 512, plus its centre.

        At `bump_at` is a bump's height at each tenth of an output from its centre.
        """
        words, work = ptr16(self.packed), ptr32(self.work)
        first = int(self.outputs_at)
        least, best, centre = 1 << 29, lowest, lowest
        while centre <= highest:
            total = 0
            for output in range(BUMP_OUTPUTS):
                apart = output * 10 - centre
                if apart < 0:
                    apart = 0 - apart
                error = work[first + output] - (WORK_ZERO - ZERO) - words[bump_at + apart]
                if error > 11000 or error < -11000:  # or the sum could overflow
                    error = 11000
                total += error * error >> 4
                if total >= least:
                    break
            if total < least:
                least, best = total, centre
            centre += step
        return (least >> 8 << 9) + best

    @micropython.viper
    def rebuilding_error(self) -> int:
        """The mean gap between the inputs and their rebuilt copies, which follow the bump, in ONEths."""
        work, rebuilt_at = ptr32(self.work), int(self.outputs_at) + BUMP_OUTPUTS
        total = 0
        for index in range(int(READINGS)):
            gap = work[rebuilt_at + index] - work[index]
            if gap < 0:
                gap = 0 - gap
            total += gap
        return total // int(READINGS)
