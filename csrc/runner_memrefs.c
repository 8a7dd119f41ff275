// What programs written for mlir-runner call to print and to compare memrefs.
#include <complex.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "runtime.h"

typedef struct {
    int64_t bytes;
    void (*print)(FILE *, const void *);
    bool (*matches)(const void *actual, const void *expected);
} Element;

static void print_list(FILE *out, const char *name, const int64_t *numbers, int64_t count) {
    fprintf(out, " %s = [", name);
    for (int64_t at = 0; at < count; at++) fprintf(out, "%s%" PRId64, at ? ", " : "", numbers[at]);
    fputc(']', out);
}

static void print_layout(FILE *out, const char *title, mlirc_unranked memref) {
    const mlirc_memref *ranked = memref.ranked;
    fprintf(out, "%sbase@ = %#" PRIxPTR " rank = %" PRId64 " offset = %" PRId64, title, (uintptr_t)ranked->aligned,
            memref.rank, ranked->offset);
    print_list(out, "sizes", ranked->extents, memref.rank);
    print_list(out, "strides", ranked->extents + memref.rank, memref.rank);
}

static void print_axis(const Element *element, mlirc_unranked memref, int64_t axis, int64_t offset) {
    if (axis == memref.rank) {
        element->print(stdout, memref.ranked->aligned + offset * element->bytes);
        return;
    }
    putchar('[');
    for (int64_t at = 0; at < memref.ranked->extents[axis]; at++) {
        if (at) printf(", %s%*s", axis + 1 < memref.rank ? "\n" : "", (int)axis + 1, "");
        print_axis(element, memref, axis + 1, offset + at * memref.ranked->extents[memref.rank + axis]);
    }
    putchar(']');
}

static void print_memref(const Element *element, const char *title, mlirc_unranked memref) {
    print_layout(stdout, title, memref);
    fputs(memref.rank ? " data = \n" : " data = \n[", stdout);
    print_axis(element, memref, 0, memref.ranked->offset);
    fputs(memref.rank ? "\n" : "]\n", stdout);
}

enum { MOST_REPORTED = 10 };

// Gives `found` plus the number of elements under `offset` that differ.
static int64_t count_differences(const Element *element, mlirc_unranked actual, const char *expected, int64_t axis,
                                 int64_t offset, int64_t found) {
    const mlirc_memref *ranked = actual.ranked;
    if (axis < actual.rank) {
        for (int64_t at = 0, stride = ranked->extents[actual.rank + axis]; at < ranked->extents[axis]; at++)
            found = count_differences(element, actual, expected, axis + 1, offset + at * stride, found);
        return found;
    }
    const char *ours = ranked->aligned + offset * element->bytes, *theirs = expected + offset * element->bytes;
    if (element->matches(ours, theirs)) return found;
    if (found < MOST_REPORTED) {
        element->print(stderr, ours);
        fputs(" != ", stderr);
        element->print(stderr, theirs);
        fprintf(stderr, " offset = %" PRId64 "\n", offset);
    }
    return found + 1;
}

// The number of elements that differ, or -1 if the layouts do.
static int64_t verify_memref(const Element *element, mlirc_unranked actual, mlirc_unranked expected) {
    if (actual.rank == expected.rank && actual.ranked->offset == expected.ranked->offset &&
        !memcmp(actual.ranked->extents, expected.ranked->extents, 2 * actual.rank * sizeof(int64_t)))
        return count_differences(element, actual, expected.ranked->aligned, 0, actual.ranked->offset, 0);
    print_layout(stderr, "", actual);
    print_layout(stderr, "", expected);
    return -1;
}

static bool is_close(double actual, double expected, double tolerance) {
    return isfinite(actual) && isfinite(expected) && fabs(actual - expected) <= tolerance * fabs(expected);
}

#define RANKED(Name, rank)                                                   \
    void _mlir_ciface_printMemref##rank##d##Name(mlirc_memref *memref) {     \
        print_memref(&Name, "Memref ", (mlirc_unranked){rank, memref});      \
    }

// Every function for one element type. `matches` compares `a` with `b`; the rest are printf's arguments for `a`.
#define ELEMENT(Name, Type, matches, ...)                                                               \
    static void print_##Name(FILE *out, const void *element) {                                          \
        Type a = *(const Type *)element;                                                                \
        fprintf(out, __VA_ARGS__);                                                                      \
    }                                                                                                   \
    static bool matches_##Name(const void *actual, const void *expected) {                              \
        Type a = *(const Type *)actual, b = *(const Type *)expected;                                    \
        return matches;                                                                                 \
    }                                                                                                   \
    static const Element Name = {sizeof(Type), print_##Name, matches_##Name};                           \
    void printMemref##Name(int64_t rank, mlirc_memref *memref) {                                        \
        print_memref(&Name, "Unranked Memref ", (mlirc_unranked){rank, memref});                        \
    }                                                                                                   \
    void _mlir_ciface_printMemref##Name(mlirc_unranked *memref) {                                       \
        print_memref(&Name, "Unranked Memref ", *memref);                                               \
    }                                                                                                   \
    void _mlir_ciface_printMemrefShape##Name(mlirc_unranked *memref) {                                  \
        print_layout(stdout, "Unranked Memref ", *memref);                                              \
        putchar('\n');                                                                                  \
    }                                                                                                   \
    int64_t verifyMemRef##Name(int64_t rank, mlirc_memref *actual, mlirc_memref *expected) {            \
        return verify_memref(&Name, (mlirc_unranked){rank, actual}, (mlirc_unranked){rank, expected});  \
    }                                                                                                   \
    int64_t _mlir_ciface_verifyMemRef##Name(mlirc_unranked *actual, mlirc_unranked *expected) {         \
        return verify_memref(&Name, *actual, *expected);                                                \
    }                                                                                                   \
    RANKED(Name, 0) RANKED(Name, 1) RANKED(Name, 2) RANKED(Name, 3) RANKED(Name, 4)

ELEMENT(I8, int8_t, a == b, "%c", a)  // as characters, like upstream
ELEMENT(I16, int16_t, a == b, "%" PRId16, a)
ELEMENT(I32, int32_t, a == b, "%" PRId32, a)
ELEMENT(I64, int64_t, a == b, "%" PRId64, a)
ELEMENT(Ind, uint64_t, a == b, "%" PRIu64, a)
ELEMENT(F16, uint16_t, a == b, "%g", mlirc_f16_value(a))
ELEMENT(BF16, uint16_t, a == b, "%g", mlirc_bf16_value(a))
ELEMENT(F32, float, is_close(a, b, 1e-6), "%g", a)
ELEMENT(F64, double, is_close(a, b, 1e-12), "%g", a)
ELEMENT(C32, float complex, a == b, "(%g,%g)", crealf(a), cimagf(a))
ELEMENT(C64, double complex, a == b, "(%g,%g)", creal(a), cimag(a))

static void print_4x4(FILE *out, const void *element) {
    static const char *const before_row[] = {"(", ",   ", ",   ", ",  "};
    const float *row = element;
    for (int at = 0; at < 4; at++, row += 4)
        fprintf(out, "%s(%g, %g, %g, %g)", before_row[at], row[0], row[1], row[2], row[3]);
    fputc(')', out);
}

void _mlir_ciface_printMemrefVector4x4xf32(mlirc_memref *memref) {
    print_memref(&(Element){16 * sizeof(float), print_4x4, NULL}, "Memref ", (mlirc_unranked){2, memref});
}
