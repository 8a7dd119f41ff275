// What `vector.print` and programs written for mlir-runner call to print scalars and to read the clock.
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "runtime.h"

void printI64(int64_t value) { printf("%" PRId64, value); }
void printU64(uint64_t value) { printf("%" PRIu64, value); }
void printF16(uint16_t bits) { printf("%g", mlirc_f16_value(bits)); }
void printBF16(uint16_t bits) { printf("%g", mlirc_bf16_value(bits)); }
void printF32(float value) { printf("%g", value); }
void printF64(double value) { printf("%g", value); }
void printString(const char *text) { fputs(text, stdout); }
void printOpen(void) { fputs("( ", stdout); }
void printClose(void) { fputs(" )", stdout); }
void printComma(void) { fputs(", ", stdout); }
void printNewline(void) { putchar('\n'); }
void printFlops(double flops) { fprintf(stderr, "%f GFLOPS\n", flops / 1e9); }

int64_t nanoTime(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t _mlir_ciface_nanoTime(void) { return nanoTime(); }
double rtclock(void) { return nanoTime() * 1e-9; }
double _mlir_ciface_rtclock(void) { return rtclock(); }
