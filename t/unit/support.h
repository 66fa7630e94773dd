/*
 * A pool and a policy for unit tests and fuzzers.  Each allocation is a
 * malloc() of its own, so that a sanitizer sees any overrun.
 */

#ifndef SUPPORT_H
#define SUPPORT_H


#include <stdlib.h>

#include "model/field.h"


typedef struct block_s {
    struct block_s *next;
    _Alignas(max_align_t) unsigned char data[];
} block_t;


static block_t *blocks;

/* How many more allocations will succeed. */
static size_t allowance = SIZE_MAX;


static inline void *
pool_alloc(void *data, size_t size)
{
    block_t *block;

    block = allowance ? malloc(sizeof(block_t) + size) : NULL;
    if (block == NULL) {
        return NULL;
    }

    allowance--;
    block->next = blocks;
    blocks = block;

    return block->data;
}


static inline void
pool_reset(void)
{
    block_t *next;

    for (/* void */; blocks != NULL; blocks = next) {
        next = blocks->next;
        free(blocks);
    }

    allowance = SIZE_MAX;
}


static inline bool
is_reserved(paste_str_t slug)
{
    return paste_str_is(slug, "raw") || paste_str_is(slug, "v1");
}


static const paste_pool_t pool = { pool_alloc, NULL };

#define POLICY                                                                 \
    ((paste_policy_t){ .schemes = paste_str("http https mailto"),              \
                       .base_url = paste_str("https://sho.rt/s/"),             \
                       .max_size = 16,                                         \
                       .is_reserved = is_reserved })


/* s, followed by a NUL. */
static inline const char *
text_of(paste_str_t s)
{
    return paste_format(&pool, "%.*s", (int) s.len,
                        s.len ? (char *) s.data : "");
}


#endif
