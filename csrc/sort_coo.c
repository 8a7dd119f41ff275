// Sorts rows by unsigned keys: a stable radix sort, least significant digit first.
//
// What moves is one word a row: key bits above the row's number. Only the bits that some key uses take part, so one
// round is usually enough; longer keys take a round for each wordful. The rows themselves move once, at the end.
#include <string.h>

#include "runtime.h"

enum { MOST_INSERTED = 32, MOST_ON_STACK = 512, MOST_DIGIT_BITS = 11, PREFETCH_DISTANCE = 32 };

// Calls an inline function with the size of an element as a constant.
#define BY_SIZE(size, function, ...)                 \
    ((size) == 8   ? function(8, __VA_ARGS__)        \
     : (size) == 4 ? function(4, __VA_ARGS__)        \
     : (size) == 2 ? function(2, __VA_ARGS__)        \
                   : function(1, __VA_ARGS__))
#define INLINE static inline __attribute__((always_inline))

typedef struct {
    size_t count;
    int row_bits;  // how many of a word's bits hold the number of its row
    uint64_t *words, *spare;
} Order;

static int bit_length(uint64_t number) { return number ? 64 - __builtin_clzll(number) : 0; }

static uint64_t low_bits(int count) { return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX; }

INLINE uint64_t load(size_t size, mlirc_column column, size_t row) {
    uint64_t element = 0;
    memcpy(&element, column.start + (int64_t)row * column.stride, size);
    return element;
}

INLINE int used_bits(size_t size, mlirc_column key, size_t count) {
    uint64_t all = 0;
    for (size_t row = 0; row < count; row++) all |= load(size, key, row);
    return bit_length(all);
}

// Puts `bits` of each key, from bit `from` up, at bit `to` of its row's word.
INLINE void pack(size_t size, mlirc_column key, Order order, int from, int bits, int to) {
    uint64_t rows = low_bits(order.row_bits), mask = low_bits(bits);
    for (size_t at = 0; at < order.count; at++)
        order.words[at] |= (load(size, key, order.words[at] & rows) >> from & mask) << to;
}

INLINE void unpack(size_t size, mlirc_column column, const uint64_t *words, size_t count, int from, int bits) {
    uint64_t mask = low_bits(bits);
    for (size_t row = 0; row < count; row++) {
        uint64_t element = words[row] >> from & mask;
        memcpy(column.start + (int64_t)row * column.stride, &element, size);
    }
}

INLINE void permute_piece(size_t size, mlirc_column column, Order order) {
    uint64_t rows = low_bits(order.row_bits);
    for (size_t at = 0; at < order.count; at++) {
        if (at + PREFETCH_DISTANCE < order.count)
            __builtin_prefetch(column.start + (int64_t)(order.words[at + PREFETCH_DISTANCE] & rows) * column.stride);
        order.spare[at] = load(size, column, order.words[at] & rows);
    }
    unpack(size, column, order.spare, order.count, 0, 64);
}

static void permute(mlirc_column column, Order order) {
    for (int64_t left = column.size; left > 0; left -= 8, column.start += 8)
        BY_SIZE(left < 8 ? left : 8, permute_piece, column, order);
}

static void insertion_sort(uint64_t *words, size_t count, int ignored_bits) {
    for (size_t next = 1; next < count; next++) {
        uint64_t word = words[next], limit = word | low_bits(ignored_bits);
        size_t at = next;
        for (; at && words[at - 1] > limit; at--) words[at] = words[at - 1];
        words[at] = word;
    }
}

static bool is_sorted(const uint64_t *words, size_t count, int ignored_bits) {
    size_t at = 1;
    while (at < count && words[at - 1] >> ignored_bits <= words[at] >> ignored_bits) at++;
    return at >= count;
}

// By the `bits` above the row numbers.
static void sort_words(Order *order, int bits) {
    size_t count = order->count;
    if (count <= MOST_INSERTED) {
        insertion_sort(order->words, count, order->row_bits);
        return;
    }
    if (is_sorted(order->words, count, order->row_bits)) return;
    int widest = bit_length(count) < MOST_DIGIT_BITS ? bit_length(count) : MOST_DIGIT_BITS;
    int passes = (bits + widest - 1) / widest, digit_bits = (bits + passes - 1) / passes;
    size_t mask = low_bits(digit_bits), starts[1 << MOST_DIGIT_BITS], counts[1 << MOST_DIGIT_BITS];
    memset(counts, 0, (mask + 1) * sizeof *counts);
    for (size_t at = 0; at < count; at++) counts[order->words[at] >> order->row_bits & mask]++;
    for (int shift = order->row_bits; shift < order->row_bits + bits; shift += digit_bits) {
        for (size_t digit = 0, total = 0; digit <= mask; digit++) {
            starts[digit] = total;
            total += counts[digit];
            counts[digit] = 0;
        }
        uint64_t *source = order->words, *target = order->spare;
        for (size_t at = 0; at < count; at++) {
            uint64_t word = source[at], digits = word >> shift;
            uint64_t *place = target + starts[digits & mask]++;
            __builtin_prefetch(place + 8, 1);
            *place = word;
            counts[digits >> digit_bits & mask]++;  // for the next pass
        }
        order->words = target;
        order->spare = source;
    }
}

static mlirc_column column_of(const mlirc_sort_request *request, int64_t number) {
    mlirc_column xy = request->buffers[0];
    return (mlirc_column){xy.start + number * xy.stride, xy.stride * request->width, xy.size};
}

// `bits` has how many each key uses.
static void sort_rows(const mlirc_sort_request *request, const int64_t *keys, const int *bits, Order *order) {
    int room = 64 - order->row_bits, filled = 0;
    bool is_one_round = true;
    for (size_t row = 0; row < order->count; row++) order->words[row] = row;
    for (int64_t key = request->key_count; key--;) {
        mlirc_column column = column_of(request, keys[key]);
        for (int done = 0, taken; done < bits[key]; done += taken, filled += taken) {
            if (filled == room) {
                sort_words(order, filled);
                for (size_t at = 0; at < order->count; at++) order->words[at] &= low_bits(order->row_bits);
                is_one_round = false;
                filled = 0;
            }
            taken = bits[key] - done < room - filled ? bits[key] - done : room - filled;
            BY_SIZE(column.size, pack, column, *order, done, taken, order->row_bits + filled);
        }
    }
    if (!filled) return;
    sort_words(order, filled);
    int from = order->row_bits;
    for (int64_t key = request->key_count; key--; from += bits[key]) {
        mlirc_column column = column_of(request, keys[key]);
        if (bits[key] && is_one_round) BY_SIZE(column.size, unpack, column, order->words, order->count, from, bits[key]);
        if (bits[key] && !is_one_round) permute(column, *order);
    }
    for (int64_t other = request->key_count; other < request->width; other++) permute(column_of(request, other), *order);
    for (int64_t other = 1; other <= request->joint_count; other++) permute(request->buffers[other], *order);
}

void mlirc_sort_coo(const mlirc_sort_request *request) {
    size_t count = request->count;
    if (count < 2) return;
    const int64_t *keys = (const int64_t *)(request->buffers + 1 + request->joint_count);
    int bits[request->key_count];
    for (int64_t key = 0; key < request->key_count; key++)
        bits[key] = BY_SIZE(request->buffers[0].size, used_bits, column_of(request, keys[key]), count);
    uint64_t on_stack[2 * MOST_ON_STACK];
    uint64_t *scratch = count > MOST_ON_STACK ? mlirc_malloc(2 * count * sizeof *scratch) : on_stack;
    Order order = {count, bit_length(count - 1), scratch, scratch + count};
    sort_rows(request, keys, bits, &order);
    if (scratch != on_stack) mlirc_free(scratch);
}
