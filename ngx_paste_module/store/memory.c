/*
 * The memory tier: see memory.h.
 */

#include "store/shared.h"


/* A bucket is one cache line of entries: a place / 8, and 12 bits of hash. */
#define WAYS     8
#define TAG_BITS 12

#define entry_of(place, hash) ((place) / 8 << TAG_BITS | tag_of(hash))
#define place_of(entry)       (((entry) >> TAG_BITS) * 8)
#define tag_of(word)          ((word) & ((1 << TAG_BITS) - 1))

/* An entry for every 64 bytes leaves the index half empty with links. */
#define INDEX_SHARE 8

/* No value may push out more than this share of the others. */
#define VALUE_SHARE 8


typedef struct {
    uint64_t hash;
    uint64_t len;
} record_t;


void
ngx_paste_memory_init(ngx_paste_memory_t *memory, u_char *space, size_t size)
{
    size_t index_size;

    memory->buckets = size / INDEX_SHARE / (WAYS * sizeof(uint64_t));
    index_size = memory->buckets * WAYS * sizeof(uint64_t);

    ngx_memzero(space, index_size);

    memory->index = (_Atomic uint64_t *) space;
    memory->ring = space + index_size;
    memory->size = (size - index_size) / 8 * 8;

    /* Starting on the third lap makes an empty entry an overwritten one. */
    memory->head = 2 * memory->size;
}


static _Atomic uint64_t *
bucket_of(ngx_paste_memory_t *memory, uint64_t hash)
{
    return &memory->index[((hash >> 32) * memory->buckets >> 32) * WAYS];
}


/* How much has been written since place; over memory->size, it is gone. */

static uint64_t
age_of(ngx_paste_memory_t *memory, uint64_t place)
{
    atomic_thread_fence(memory_order_acquire);

    return atomic_load_explicit(&memory->head, memory_order_relaxed) - place;
}


ngx_str_t
ngx_paste_memory_get(ngx_paste_store_t *store, ngx_pool_t *pool, uint64_t hash)
{
    ngx_paste_memory_t *memory = &store->shared->memory;
    _Atomic uint64_t   *bucket;
    ngx_uint_t          way;
    ngx_str_t           value;
    uint64_t            entry, place, age;
    record_t            record;
    u_char             *at;

    if (memory->size == 0) {
        return paste_bytes(NULL, 0);
    }

    bucket = bucket_of(memory, hash);

    for (way = 0; way < WAYS; way++) {
        entry = atomic_load_explicit(&bucket[way], memory_order_acquire);

        if (tag_of(entry) != tag_of(hash)) {
            continue;
        }

        place = place_of(entry);
        at = memory->ring + place % memory->size;

        ngx_memcpy(&record, at, sizeof(record_t));

        if (record.hash != hash || age_of(memory, place) > memory->size) {
            continue;
        }

        value = paste_bytes(ngx_pnalloc(pool, record.len), record.len);
        if (value.data == NULL) {
            break;
        }

        ngx_memcpy(value.data, at + sizeof(record_t), record.len);

        age = age_of(memory, place);

        if (age > memory->size) {
            break;
        }

        /* What is still read near the end of its lap gets another. */

        if (age > memory->size - memory->size / 4) {
            ngx_paste_memory_put(store, hash, value);
        }

        return value;
    }

    return paste_bytes(NULL, 0);
}


void
ngx_paste_memory_put(ngx_paste_store_t *store, uint64_t hash, ngx_str_t value)
{
    ngx_paste_memory_t *memory = &store->shared->memory;
    record_t            record = { hash, value.len };
    uint64_t            need = ngx_align(sizeof(record_t) + value.len, 8);
    uint64_t            place, room;
    _Atomic uint64_t   *bucket;
    ngx_uint_t          way, victim = 0;
    u_char             *at;

    if (need > memory->size / VALUE_SHARE
        || !ngx_shmtx_trylock(store->shared->mutex))
    {
        return;
    }

    place = memory->head;
    room = memory->size - place % memory->size;

    if (need > room) {
        place += room;
    }

    memory->head = place + need;
    atomic_thread_fence(memory_order_release);

    at = memory->ring + place % memory->size;

    ngx_memcpy(ngx_cpymem(at, &record, sizeof(record_t)), value.data,
               value.len);

    /* It replaces its own earlier value, or else the bucket's oldest. */

    bucket = bucket_of(memory, hash);

    for (way = 0; way < WAYS; way++) {

        if (tag_of(bucket[way]) == tag_of(hash)) {
            victim = way;
            break;
        }

        if (bucket[way] < bucket[victim]) {
            victim = way;
        }
    }

    atomic_store_explicit(&bucket[victim], entry_of(place, hash),
                          memory_order_release);

    ngx_shmtx_unlock(store->shared->mutex);
}
