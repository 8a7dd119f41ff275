// Whether the processor has the instructions that the code was compiled for.
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

// The bits are numbered as in mlirc/backend/features.py.
#if defined(__x86_64__)
#include <cpuid.h>

enum { SAVES_REGISTERS = 1 << 27, YMM_STATE = 0x06, ZMM_STATE = 0xE6 };
enum { AVX = 28, AVX512F = 64 + 16 };

static bool has_feature(int bit) {
    unsigned words[7] = {0}, unused, state = 0;
    __get_cpuid(1, &unused, &unused, &words[0], &words[1]);
    __get_cpuid_count(7, 0, &unused, &words[2], &words[3], &words[6]);
    __get_cpuid_count(7, 1, &words[4], &unused, &unused, &unused);
    __get_cpuid(0x80000001, &unused, &unused, &words[5], &unused);
    if (words[0] & SAVES_REGISTERS) __asm__("xgetbv" : "=a"(state), "=d"(unused) : "c"(0));
    unsigned needed = bit == AVX ? YMM_STATE : bit == AVX512F ? ZMM_STATE : 0;  // the system must save them too
    return (state & needed) == needed && words[bit / 32] >> bit % 32 & 1;
}
#else
#include <sys/auxv.h>

static bool has_feature(int bit) { return getauxval(bit < 64 ? AT_HWCAP : AT_HWCAP2) >> bit % 64 & 1; }
#endif

void mlirc_require_features(atomic_char *is_met, const char *features) {
    if (atomic_load_explicit(is_met, memory_order_relaxed)) return;
    char message[512] = "this processor lacks what the code was compiled for:", name[32];
    size_t start = strlen(message), end = start;
    for (int bit, length; sscanf(features, "%31s %d%n", name, &bit, &length) == 2; features += length)
        if (!has_feature(bit) && end + sizeof name < sizeof message) end += sprintf(message + end, " %s", name);
    if (end > start) mlirc_fail(message);
    atomic_store_explicit(is_met, 1, memory_order_relaxed);
}
