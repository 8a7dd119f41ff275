// Calls the modules of test_files.py.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels.h"
#include "views.h"

// MLIR's own convention, with descriptors unpacked.
int32_t quotient(int32_t, int32_t);
int32_t element(int32_t *allocated, int32_t *aligned, int64_t offset, int64_t size, int64_t stride, int64_t index);

enum { COUNT = 400000 };

static bool failed_with(const char *text) { return mlirc_last_error() && strstr(mlirc_last_error(), text); }

static void check_failures(void) {
    static int32_t sixes[COUNT], twos[COUNT];
    for (int at = 0; at < COUNT; at++) sixes[at] = 6, twos[at] = 2;
    mlirc_memref_1d_i32 a = {NULL, sixes, 0, {COUNT}, {1}}, b = {NULL, twos, 0, {COUNT}, {1}}, result;
    _mlir_ciface_divide(&result, &a, &b);
    assert(!mlirc_last_error() && result.sizes[0] == COUNT && result.aligned[COUNT - 1] == 3);
    free(result.allocated);

    twos[COUNT - 1] = 0;
    _mlir_ciface_divide(&result, &a, &b);
    assert(failed_with("division by zero") && !result.allocated && !result.aligned && !result.sizes[0]);
    b.sizes[0] = 5;
    _mlir_ciface_divide(&result, &a, &b);
    assert(mlirc_last_error() && !result.allocated);

    assert(quotient(6, 0) == 0 && failed_with("division by zero"));
    assert(quotient(6, 2) == 3 && !mlirc_last_error());
    assert(_mlir_ciface_quotient(8, 2) == 4);
}

static void check_layouts(void) {
    static float twos[4096];
    for (int at = 0; at < 4096; at++) twos[at] = 2;
    mlirc_memref_2d_f32 fits = {NULL, twos, 0, {2, 2048}, {2048, 1}}, result;
    mlirc_memref_2d_f32 misfits[] = {
        {NULL, twos, 0, {1, 2048}, {2048, 1}}, {NULL, twos, 0, {2, 2048}, {1, 2}}, {NULL, twos, 1, {2, 2048}, {2048, 1}}};
    for (int at = 0; at < 3; at++) {
        _mlir_ciface_weigh(&result, &misfits[at]);
        assert(failed_with("does not fit tensor<2x2048xf32>") && !result.allocated);
    }
    _mlir_ciface_weigh(&result, &fits);
    for (int at = 0; at < 4096; at++) assert(result.aligned[at] == 2 * at && twos[at] == 2);
    free(result.allocated);
}

static void check_aliases(void) {
    int32_t numbers[] = {1, 2};
    mlirc_memref_1d_i32 memref = {numbers, numbers, 0, {2}, {1}};
    aliases_results results;
    _mlir_ciface_aliases(&results, &memref);
    mlirc_memref_1d_i32 *last = results.result3.descriptor;
    assert(results.result0.aligned == numbers && results.result1.aligned[1] == 6);
    assert(results.result2.aligned[1] == 2 && results.result3.rank == 1 && last->aligned == results.result2.aligned);
    free(results.result0.allocated);
    free(results.result1.allocated);
    free(results.result2.allocated);
    free(last->allocated);
    free(last);
    assert(element(numbers, numbers, 0, 2, 1, 1) == 2);

    memref.sizes[0] = 1;
    _mlir_ciface_aliases(&results, &memref);
    assert(failed_with("argument 1 of 'aliases'") && !results.result3.descriptor);
}

int main(void) {
    check_failures();
    check_layouts();
    check_aliases();
    puts("ok");
}
