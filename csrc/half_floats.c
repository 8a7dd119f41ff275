// Conversions of f16 and bf16, which LLVM calls where the processor has none and older C compilers do not provide.
#include <math.h>

#include "runtime.h"

typedef union {
    float value;
    uint32_t bits;
} Single;

typedef union {
    double value;
    uint64_t bits;
} Double;

float mlirc_bf16_value(uint16_t bits) { return (Single){.bits = (uint32_t)bits << 16}.value; }

float mlirc_f16_value(uint16_t bits) {
    uint32_t sign = (uint32_t)(bits & 0x8000) << 16, magnitude = bits & 0x7FFF;
    if (magnitude >= 0x7C00) return (Single){.bits = sign | 0x7F800000 | magnitude << 13}.value;
    if (magnitude >= 0x0400) return (Single){.bits = sign | ((magnitude << 13) + ((127 - 15) << 23))}.value;
    return (sign ? -0x1p-24f : 0x1p-24f) * magnitude;
}

// The nearest 16-bit float with that many bits of fraction, ties to even.
static inline uint16_t narrowed(double value, int fraction_bits) {
    uint64_t bits = (Double){value}.bits, hidden_bit = (uint64_t)1 << 52;
    int sign = bits >> 48 & 0x8000, infinity = 0x7FFF >> fraction_bits << fraction_bits;
    if (isnan(value)) return sign | infinity | 1 << (fraction_bits - 1);
    int bias = (1 << (14 - fraction_bits)) - 1, exponent = (int)(bits >> 52 & 0x7FF) - 1023 + bias;
    int dropped = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53) return sign;
    uint64_t significand = (bits & (hidden_bit - 1)) | hidden_bit;
    significand += ((uint64_t)1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
    // The hidden bit, and any carry from rounding, add to the exponent.
    int magnitude = (exponent < 1 ? 0 : (exponent - 1) << fraction_bits) + (int)(significand >> dropped);
    return sign | (magnitude < infinity ? magnitude : infinity);
}

// A 16-bit float travels in the low bits of a float's register.
static float in_register(uint16_t bits) { return (Single){.bits = bits}.value; }

float __extendhfsf2(float half) { return mlirc_f16_value((Single){half}.bits); }
double __extendhfdf2(float half) { return mlirc_f16_value((Single){half}.bits); }
float __truncsfhf2(float value) { return in_register(narrowed(value, 10)); }
float __truncdfhf2(double value) { return in_register(narrowed(value, 10)); }
float __truncsfbf2(float value) { return in_register(narrowed(value, 7)); }
float __truncdfbf2(double value) { return in_register(narrowed(value, 7)); }
