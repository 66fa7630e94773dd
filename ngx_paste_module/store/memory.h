/*
 * The memory tier: a ring of values, oldest overwritten first, and an index
 * from a hash to a place in it.
 *
 * Places count bytes written since the start and never wrap, so a place tells
 * by itself whether it has been overwritten.  Readers take no lock: they copy,
 * then check that the writer has not come round meanwhile.  A writer claims its
 * space first and publishes it last, so its death leaves only a gap.
 */

#ifndef NGX_PASTE_MEMORY_H
#define NGX_PASTE_MEMORY_H


#include <stdatomic.h>

#include "store/store.h"


#define NGX_PASTE_MEMORY_MIN (64 * 1024L)


typedef struct {
    _Atomic uint64_t *index;
    uint64_t          buckets;
    u_char           *ring;
    uint64_t          size; /* 0 under "cache off" */
    _Atomic uint64_t  head; /* the first place not yet claimed */
} ngx_paste_memory_t;


void ngx_paste_memory_init(ngx_paste_memory_t *memory, u_char *space,
                           size_t size);

/* A copy in pool of the value last put under hash; empty if there is none. */
ngx_str_t ngx_paste_memory_get(ngx_paste_store_t *store, ngx_pool_t *pool,
                               uint64_t hash);

/* Does nothing if another worker is writing: a cache need not have it. */
void ngx_paste_memory_put(ngx_paste_store_t *store, uint64_t hash,
                          ngx_str_t value);


#endif
