"""Floating-point values of any format, held as their bits."""

import math
import struct
from typing import NamedTuple


class FloatFormat(NamedTuple):
    exponent_bits: int
    fraction_bits: int
    struct_code: str = ""

    @property
    def width(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def infinity(self) -> int:
        return (1 << self.exponent_bits) - 1 << self.fraction_bits

    def to_bits(self, value: float) -> int:
        """The nearest value, ties to even. An integer is rounded once, not through a double."""
        if self.struct_code and isinstance(value, float) and abs(value) <= 65504.0:
            return int.from_bytes(struct.pack("<" + self.struct_code, value), "little")
        is_float = isinstance(value, float)
        sign = (math.copysign(1.0, value) < 0 if is_float else value < 0) << self.width - 1
        if is_float and not math.isfinite(value):
            return sign | self.infinity | math.isnan(value) << self.fraction_bits - 1
        if not value:
            return sign
        numerator, denominator = abs(value).as_integer_ratio()
        exponent = max(numerator.bit_length() - denominator.bit_length(), 1 - self.bias)
        shift = self.fraction_bits - exponent
        denominator <<= max(-shift, 0)
        significand, rest = divmod(numerator << max(shift, 0), denominator)
        significand += 2 * rest + (significand & 1) > denominator
        return sign | min((exponent + self.bias - 1 << self.fraction_bits) + significand, self.infinity)

    def _significand_and_exponent(self, bits: int) -> tuple[int, int]:
        field = (bits & self.infinity) >> self.fraction_bits
        fraction = bits & (1 << self.fraction_bits) - 1
        return fraction | bool(field) << self.fraction_bits, max(field, 1) - self.bias - self.fraction_bits

    def from_bits(self, bits: int) -> float:
        if self.struct_code:
            return float(struct.unpack("<" + self.struct_code, bits.to_bytes(self.width // 8, "little"))[0])
        sign = -1.0 if bits >> self.width - 1 else 1.0
        significand, exponent = self._significand_and_exponent(bits)
        if bits & self.infinity == self.infinity:
            return math.copysign(math.inf if significand == 1 << self.fraction_bits else math.nan, sign)
        return sign * (math.ldexp(significand, exponent) if significand.bit_length() + exponent < 1024 else math.inf)

    def spell(self, bits: int) -> str:
        """As upstream: six digits if they read back, else all that the format needs, else hexadecimal."""
        if bits & self.infinity != self.infinity:
            sign = "-" * (bits >> self.width - 1)
            significand, exponent = self._significand_and_exponent(bits)
            digits, power = _decimal_digits(significand, exponent, 6)
            text = f"{sign}{digits[0]}.{digits[1:]:0<6}e{power + len(digits) - 1:+03}"
            if self.to_bits(float(text)) == bits:
                return text
            precision = 2 + (self.fraction_bits + 1) * 59 // 196
            text = _positional_or_scientific(*_decimal_digits(significand, exponent, precision), precision)
            if "." in text:
                return sign + text
        return f"0x{bits:X}"


def _decimal_digits(significand: int, exponent: int, precision: int) -> tuple[str, int]:
    """Digits and a power of ten. LLVM cuts surplus digits by an estimate before it rounds, and the text shows it."""
    if not significand:
        return "0", 0
    zeros = (significand & -significand).bit_length() - 1
    significand, exponent = significand >> zeros, exponent + zeros
    whole, power = (significand << exponent, 0) if exponent > 0 else (significand * 5**-exponent, exponent)
    surplus = max(whole.bit_length() - (precision * 196 + 58) // 59, 0) * 59 // 196
    digits = str(whole // 10**surplus)
    power += surplus
    if len(digits) > precision:
        power += len(digits) - precision
        digits = str(int(digits[:precision]) + (digits[precision] >= "5"))
    trimmed = digits.rstrip("0")
    return trimmed, power + len(digits) - len(trimmed)


def _positional_or_scientific(digits: str, power: int, precision: int) -> str:
    leading = power + len(digits) - 1
    if (power > 3 or len(digits) + power > precision) if power >= 0 else leading < -3:
        return f"{digits[0]}.{digits[1:] or 0}E{leading:+}"
    if power >= 0:
        return digits + "0" * power
    return f"{digits[:power]}.{digits[power:]}" if leading >= 0 else f"0.{digits:0>{-power}}"


FORMATS = {
    "f16": FloatFormat(5, 10, "e"),
    "bf16": FloatFormat(8, 7),
    "tf32": FloatFormat(8, 10),
    "f32": FloatFormat(8, 23, "f"),
    "f64": FloatFormat(11, 52, "d"),
    "f128": FloatFormat(15, 112),
    "f8E5M2": FloatFormat(5, 2),
    "f8E4M3": FloatFormat(4, 3),
    "f8E3M4": FloatFormat(3, 4),
}
