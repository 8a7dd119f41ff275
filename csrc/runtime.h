// What compiled code and the Python trampoline call.
#ifndef MLIRC_RUNTIME_H
#define MLIRC_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Runs `function`, on at most `threads` threads (0 for the default). If it fails, frees all that it allocated and
// gives false.
bool mlirc_call(void (*function)(void *frame), void *frame, int64_t threads);
// Ends the running call. Outside a call, it ends the process.
_Noreturn void mlirc_fail(const char *message);
// Why this thread's last call failed; NULL if it did not.
const char *mlirc_last_error(void);

// Fails unless the processor has `features`, each a name and a bit: "avx 28 fma 12". Sets the flag if it has.
void mlirc_require_features(_Atomic char *is_met, const char *features);

// These never give NULL, and plain `free` accepts their pointers.
void *mlirc_malloc(size_t size);
void *mlirc_calloc(size_t count, size_t size);
void *mlirc_aligned_alloc(size_t alignment, size_t size);
void *mlirc_realloc(void *pointer, size_t size);
void mlirc_free(void *pointer);
// Hands a result's buffer to the caller. One that the call does not own, or has handed over already, becomes NULL.
void mlirc_claim(void **allocated);
// How many allocations finished calls have made, and how many of those `mlirc_free` has not seen since.
int64_t mlirc_total_allocations(void);
int64_t mlirc_live_allocations(void);

// Runs `body` on pieces of [0, count), each at least `grain` long.
void mlirc_parallel_for(void (*body)(void *frame, int64_t begin, int64_t end), void *frame, int64_t count,
                        int64_t grain);
// MLIRC_NUM_THREADS, or else the number of processors that this process may use.
int64_t mlirc_default_threads(void);

typedef struct {
    void *allocated;
    char *aligned;
    int64_t offset;
    int64_t extents[];  // the sizes, then the strides
} mlirc_memref;

typedef struct {
    int64_t rank;
    mlirc_memref *ranked;
} mlirc_unranked;

#define MLIRC_DYNAMIC INT64_MIN

typedef struct {
    int64_t rank;
    int64_t is_row_major;  // if so, the strides are not read
    int64_t offset;
    int64_t extents[];  // as in a memref, or MLIRC_DYNAMIC
} mlirc_memref_type;

// Whether `memref` has that type. A stride that reaches no element is set to what the type expects.
bool mlirc_memref_fits(mlirc_memref *memref, const mlirc_memref_type *type);

typedef struct {
    char *start;
    int64_t stride, size;  // in bytes; the size of an element is a power of two
} mlirc_column;

typedef struct {
    int64_t count, width;  // the rows, and the elements of each in the first buffer
    int64_t key_count, joint_count;
    mlirc_column buffers[];  // the rows, then the joint buffers; then come the keys' columns, most significant first
} mlirc_sort_request;

// Sorts rows by their unsigned keys, keeping the order of equal ones. The joint buffers are reordered alike.
void mlirc_sort_coo(const mlirc_sort_request *request);

float mlirc_f16_value(uint16_t bits);
float mlirc_bf16_value(uint16_t bits);

// The helpers that LLVM's code generator may call, for the JIT, which has no linker to find them. Ends with NULLs.
typedef struct {
    const char *name;
    void (*address)(void);
} mlirc_symbol;
extern const mlirc_symbol mlirc_libcalls[];

#endif
