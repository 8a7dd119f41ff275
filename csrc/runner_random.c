// The random numbers and sorts of programs written for mlir-runner. A seed gives the numbers that it gives there:
// the 32-bit Mersenne Twister, brought into range as GNU's C++ library does it.
#include <stdlib.h>

#include "runtime.h"

enum { WORDS = 624, MIDDLE = 397 };

typedef struct {
    uint32_t state[WORDS];
    int at;
} Generator;

Generator *rtsrand(uint64_t seed) {
    Generator *generator = mlirc_malloc(sizeof *generator);
    uint32_t word = seed;
    for (int at = 0; at < WORDS; word = 1812433253u * (word ^ word >> 30) + ++at) generator->state[at] = word;
    generator->at = 0;
    return generator;
}

void rtdrand(Generator *generator) { mlirc_free(generator); }

static uint32_t next_word(Generator *generator) {
    uint32_t *state = generator->state;
    int at = generator->at, next = generator->at = (at + 1) % WORDS;
    uint32_t joined = (state[at] & 0x80000000u) | (state[next] & 0x7FFFFFFFu);
    uint32_t word = state[at] = state[(at + MIDDLE) % WORDS] ^ joined >> 1 ^ (joined & 1 ? 0x9908B0DFu : 0);
    word ^= word >> 11;
    word ^= word << 7 & 0x9D2C5680u;
    word ^= word << 15 & 0xEFC60000u;
    return word ^ word >> 18;
}

// Uniform in [0, most].
uint64_t rtrand(Generator *generator, uint64_t most) {
    for (;;) {
        if (most > UINT32_MAX) {
            uint64_t high = rtrand(generator, most >> 32) << 32, number = high | next_word(generator);
            if (number <= most) return number;
        } else {
            uint64_t scaled = next_word(generator) * (most + 1);
            if ((uint32_t)scaled >= ((uint64_t)1 << 32) % (most + 1)) return scaled >> 32;
        }
    }
}

// Puts `number` at a place among those before it, whose number moves to the end.
static void insert(uint64_t *numbers, uint64_t number, uint64_t place) {
    numbers[number] = number;
    numbers[number] = numbers[place];
    numbers[place] = number;
}

// Fills the memref with a permutation of 0, 1, 2...
void _mlir_ciface_shuffle(mlirc_memref *memref, Generator *generator) {
    uint64_t *numbers = (uint64_t *)memref->aligned + memref->offset, count = memref->extents[0];
    if (!count) return;
    numbers[0] = 0;
    bool can_pair = UINT32_MAX / count >= count;  // one word is then enough for two places
    for (uint64_t at = 1; at < count; at++) {
        if (can_pair && (count - at) % 2 == 0) {
            uint64_t places = rtrand(generator, (at + 1) * (at + 2) - 1), second_choices = at + 2;
            insert(numbers, at++, places / second_choices);
            insert(numbers, at, places % second_choices);
        } else {
            insert(numbers, at, rtrand(generator, at));
        }
    }
}

#define SORT(Name, Type)                                                                       \
    static int compare_##Name(const void *a, const void *b) {                                  \
        return (*(const Type *)a > *(const Type *)b) - (*(const Type *)a < *(const Type *)b);  \
    }                                                                                          \
    void _mlir_ciface_stdSort##Name(uint64_t count, mlirc_memref *memref) {                    \
        qsort((Type *)memref->aligned + memref->offset, count, sizeof(Type), compare_##Name);  \
    }

SORT(I64, int64_t)
SORT(F32, float)
SORT(F64, double)
