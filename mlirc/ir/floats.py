"""Floating-point values of any format, held as their bits."""

import math
import struct


class FloatFormat:
    """`specials` says what is not a number: "ieee"; "nan", only the largest magnitude; "negative zero", that
    pattern alone; or "none". A format with no fraction has no sign and no zero."""

    def __init__(
        self, exponent_bits: int, fraction_bits: int, specials: str = "ieee", bias: int = 0, code: str = ""
    ) -> None:
        self.fraction_bits = fraction_bits
        self.specials = specials
        self.bias = bias or (1 << exponent_bits - 1) - 1
        self.sign_bit = 1 << exponent_bits + fraction_bits
        self.width = exponent_bits + fraction_bits + bool(fraction_bits)
        self.first_special = self.sign_bit - {"ieee": 1 << fraction_bits, "nan": 1}.get(specials, 0)
        self._native = code and (struct.Struct("<" + code), struct.Struct("<" + {"e": "H", "f": "I", "d": "Q"}[code]))

    def is_finite(self, bits: int) -> bool:
        if self.specials == "negative zero":
            return bits != self.sign_bit
        return bits & self.sign_bit - 1 < self.first_special

    def to_bits(self, value: float) -> int:
        """The nearest value, ties to even. An integer is rounded once, not through a double."""
        is_float = isinstance(value, float)
        if self._native and is_float and (abs(value) <= 65504.0 or self.width == 64):
            return self._native[1].unpack(self._native[0].pack(value))[0]
        is_negative = math.copysign(1.0, value) < 0 if is_float else value < 0
        magnitude = self._rounded(abs(value)) if not is_float or math.isfinite(value) else self.sign_bit
        if magnitude >= self.first_special:
            if self.specials == "negative zero":
                return self.sign_bit
            magnitude = min(self.first_special, self.sign_bit - 1)
            if self.specials == "ieee" and value != value:
                magnitude |= 1 << self.fraction_bits - 1
        has_sign = self.fraction_bits and (magnitude or self.specials != "negative zero")
        return magnitude | self.sign_bit * bool(is_negative and has_sign)

    def _rounded(self, value: float) -> int:
        if not value:
            return 0
        numerator, denominator = value.as_integer_ratio()
        exponent = max(numerator.bit_length() - denominator.bit_length(), bool(self.fraction_bits) - self.bias)
        shift = self.fraction_bits - exponent
        denominator <<= max(-shift, 0)
        significand, rest = divmod(numerator << max(shift, 0), denominator)
        significand += 2 * rest + (significand & 1) > denominator
        return max((exponent + self.bias - 1 << self.fraction_bits) + significand, 0)

    def _significand_and_exponent(self, bits: int) -> tuple[int, int]:
        field, fraction = divmod(bits & self.sign_bit - 1, 1 << self.fraction_bits)
        if field or not self.fraction_bits:
            return fraction | 1 << self.fraction_bits, field - self.bias - self.fraction_bits
        return fraction, 1 - self.bias - self.fraction_bits

    def from_bits(self, bits: int) -> float:
        if self._native:
            return self._native[0].unpack(self._native[1].pack(bits))[0]
        sign = -1.0 if bits & self.sign_bit else 1.0
        if not self.is_finite(bits):
            is_infinite = self.specials == "ieee" and bits & self.sign_bit - 1 == self.first_special
            return math.copysign(math.inf if is_infinite else math.nan, sign)
        significand, exponent = self._significand_and_exponent(bits)
        return sign * (math.ldexp(significand, exponent) if significand.bit_length() + exponent <= 1024 else math.inf)

    def spell(self, bits: int) -> str:
        reads_back = self.width <= 64 or self.to_bits(self.from_bits(bits)) == bits  # decimals are read as doubles
        return (reads_back and self._decimal(bits)) or f"0x{bits:X}"

    def _decimal(self, bits: int) -> str | None:
        """As upstream: six digits if they read back, else all that the format needs."""
        if not self.is_finite(bits):
            return None
        sign = "-" if bits & self.sign_bit else ""
        significand, exponent = self._significand_and_exponent(bits)
        digits, power = _decimal_digits(significand, exponent, 6)
        text = f"{sign}{digits[0]}.{digits[1:]:0<6}e{power + len(digits) - 1:+03}"
        precision = 2 + (self.fraction_bits + 1) * 59 // 196
        full = _decimal_digits(significand, exponent, precision)
        if full == (digits, power) if self.width > 64 else self.to_bits(float(text)) == bits:
            return text
        text = _positional_or_scientific(*full, precision)
        return sign + text if "." in text else None


class _X87Format(FloatFormat):
    """Like the others, but the leading bit of the significand is stored."""

    def __init__(self) -> None:
        super().__init__(15, 63)
        self.width = 80

    @staticmethod
    def _implicit(bits: int) -> int:
        return bits >> 64 << 63 | bits & (1 << 63) - 1

    def to_bits(self, value: float) -> int:
        upper, fraction = divmod(super().to_bits(value), 1 << 63)
        return upper << 64 | bool(upper & 0x7FFF) << 63 | fraction

    def from_bits(self, bits: int) -> float:
        return super().from_bits(self._implicit(bits))

    def _decimal(self, bits: int) -> str | None:
        return super()._decimal(self._implicit(bits))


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
    "f16": FloatFormat(5, 10, code="e"),
    "bf16": FloatFormat(8, 7),
    "tf32": FloatFormat(8, 10),
    "f32": FloatFormat(8, 23, code="f"),
    "f64": FloatFormat(11, 52, code="d"),
    "f80": _X87Format(),
    "f128": FloatFormat(15, 112),
    "f8E5M2": FloatFormat(5, 2),
    "f8E4M3": FloatFormat(4, 3),
    "f8E3M4": FloatFormat(3, 4),
    "f8E4M3FN": FloatFormat(4, 3, "nan"),
    "f8E8M0FNU": FloatFormat(8, 0, "nan"),
    "f8E5M2FNUZ": FloatFormat(5, 2, "negative zero", bias=16),
    "f8E4M3FNUZ": FloatFormat(4, 3, "negative zero", bias=8),
    "f8E4M3B11FNUZ": FloatFormat(4, 3, "negative zero", bias=11),
    "f6E2M3FN": FloatFormat(2, 3, "none"),
    "f6E3M2FN": FloatFormat(3, 2, "none"),
    "f4E2M1FN": FloatFormat(2, 1, "none"),
}
