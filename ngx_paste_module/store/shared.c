/*
 * A store's shared memory zone.
 */

#include <openssl/rand.h>

#include "store/shared.h"


static ngx_int_t init_zone(ngx_shm_zone_t *zone, void *old_store);


ngx_int_t
ngx_paste_shared_add(ngx_conf_t *cf, ngx_paste_store_t *store, void *tag)
{
    size_t          size;
    ngx_str_t       name;
    ngx_shm_zone_t *zone;
    paste_pool_t    pool = ngx_paste_model_pool(cf->pool);

    /* A reload that points the store at another database gets a new zone. */

    name = paste_cstr(paste_format(
        &pool, "paste_store %.*s %08x", (int) store->name.len, store->name.data,
        ngx_crc32_long(store->conninfo.data, store->conninfo.len)));

    /* The slab allocator keeps under 1% and a few pages for itself. */

    size = sizeof(ngx_paste_shared_t) + store->cache_size;
    size += size / 64 + 16 * ngx_pagesize;

    zone = ngx_shared_memory_add(cf, &name, size, tag);
    if (zone == NULL) {
        return NGX_ERROR;
    }

    zone->init = init_zone;
    zone->data = store;

    return NGX_OK;
}


static ngx_int_t
init_zone(ngx_shm_zone_t *zone, void *old_store)
{
    ngx_paste_store_t  *store = zone->data;
    ngx_slab_pool_t    *slab = (ngx_slab_pool_t *) zone->shm.addr;
    ngx_paste_shared_t *shared;
    u_char             *space;

    if (old_store != NULL) {
        store->shared = slab->data;

        return NGX_OK;
    }

    shared = ngx_slab_calloc(slab, sizeof(ngx_paste_shared_t));

    if (shared == NULL
        || RAND_bytes((u_char *) &shared->allowances.seed, sizeof(uint64_t))
               != 1)
    {
        return NGX_ERROR;
    }

    shared->mutex = &slab->mutex;
    shared->swept_at = ngx_current_msec;

    if (store->cache_size) {
        space = ngx_slab_alloc(slab, store->cache_size);
        if (space == NULL) {
            return NGX_ERROR;
        }

        ngx_paste_memory_init(&shared->memory, space, store->cache_size);
    }

    slab->data = shared;
    store->shared = shared;

    return NGX_OK;
}


ngx_flag_t
ngx_paste_take_turn(ngx_atomic_t *taken_at, ngx_msec_t interval)
{
    ngx_atomic_uint_t last = *taken_at;

    /* Half of it, so that a turn is never missed by a millisecond. */

    return (last == 0 || ngx_paste_since(last) >= (ngx_msec_int_t) interval / 2)
           && ngx_atomic_cmp_set(taken_at, last, ngx_current_msec);
}
