// Memory from libc's heap. A block may go back through `free` as well as through `mlirc_give_block`.
#ifndef MLIRC_BLOCKS_H
#define MLIRC_BLOCKS_H

#include <stddef.h>

// NULL if there is no memory.
void *mlirc_take_block(size_t alignment, size_t size);
void mlirc_give_block(void *block);
// Gives `block`, which may be NULL.
void *mlirc_on_huge_pages(void *block, size_t size);

#endif
