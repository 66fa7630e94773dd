/*
 * What we keep in shared memory and Redis: see cache.h.
 */

#include <ngx_config.h>
#include <ngx_core.h>

#include "model/hash.h"
#include "store/cache.h"
#include "store/shared.h"


#define MAX_KEYS    128
#define MAX_FLIGHTS 16384

/* "paste:", the format, the epoch in hex, the form, ":", and the item's key. */
#define PREFIX_LEN (sizeof("paste:1:0123456789abcdef:i:") - 1)

#define MAX_KEY_LEN 512


struct ngx_paste_cache_s {
    ngx_paste_batch_t gets;
    uint64_t          epoch; /* that prefix was written for */
    u_char            prefix[PREFIX_LEN];
};


static ngx_flag_t believe(const ngx_paste_entry_t *entry, ngx_str_t value,
                          paste_item_t *item);
static ngx_str_t  redis_key(u_char *buf, const ngx_paste_entry_t *entry);
static ngx_int_t  send_gets(ngx_paste_flight_t *flight, ngx_pool_t *pool,
                            ngx_paste_parcel_t **parcels, ngx_uint_t count);


#define hash_of(entry) paste_hash((entry)->key, (entry)->epoch + (entry)->form)


ngx_int_t
ngx_paste_cache_create(ngx_conf_t *cf, ngx_paste_store_t *store)
{
    ngx_uint_t max_keys;

    if (store->redis == NULL) {
        return NGX_OK;
    }

    store->cache = ngx_pcalloc(cf->pool, sizeof(ngx_paste_cache_t));
    if (store->cache == NULL) {
        return NGX_ERROR;
    }

    max_keys = ngx_paste_redis_multikey(store->redis) ? MAX_KEYS : 1;

    store->cache->gets =
        (ngx_paste_batch_t){ send_gets, store, MAX_FLIGHTS, max_keys, 1 };

    ngx_paste_batch_init(&store->cache->gets);

    return NGX_OK;
}


ngx_flag_t
ngx_paste_cache_get(const ngx_paste_entry_t *entry, ngx_pool_t *pool,
                    paste_item_t *item)
{
    return entry->store->cache_size
           && believe(entry,
                      ngx_paste_memory_get(entry->store, pool, hash_of(entry)),
                      item);
}


/* An item that has expired here may have been renewed since. */

static ngx_flag_t
believe(const ngx_paste_entry_t *entry, ngx_str_t value, paste_item_t *item)
{
    paste_stamp_t stamp;

    return paste_item_decode(value, item, &stamp)
           && paste_str_equal(item->key, entry->key)
           && !paste_item_is_expired(item, ngx_paste_now())
           && ngx_paste_stamp_holds(entry->store, entry->key, &stamp)
           && entry->epoch == ngx_paste_epoch(entry->store);
}


ngx_int_t
ngx_paste_cache_ask(ngx_paste_task_t *task, const ngx_paste_entry_t *entry,
                    ngx_paste_parcel_t *parcel)
{
    u_char *buf;

    buf = ngx_pnalloc(task->pool, PREFIX_LEN + entry->key.len);
    if (buf == NULL) {
        return NGX_ERROR;
    }

    parcel->key = redis_key(buf, entry);

    return ngx_paste_batch_join(task, &entry->store->cache->gets, parcel, 1);
}


static ngx_str_t
redis_key(u_char *buf, const ngx_paste_entry_t *entry)
{
    ngx_paste_cache_t *cache = entry->store->cache;

    if (cache->epoch != entry->epoch) {
        cache->epoch = entry->epoch;
        ngx_snprintf(cache->prefix, PREFIX_LEN,
                     "paste:%d:%016xL:i:", PASTE_ITEM_FORMAT, entry->epoch);
    }

    ngx_memcpy(ngx_cpymem(buf, cache->prefix, PREFIX_LEN), entry->key.data,
               entry->key.len);

    buf[PREFIX_LEN - 2] = entry->form;

    return paste_bytes(buf, PREFIX_LEN + entry->key.len);
}


static ngx_int_t
send_gets(ngx_paste_flight_t *flight, ngx_pool_t *pool,
          ngx_paste_parcel_t **parcels, ngx_uint_t count)
{
    ngx_paste_store_t *store = flight->batch->data;
    ngx_str_t          argv[1 + MAX_KEYS];
    ngx_uint_t         i;

    argv[0] = paste_str("MGET");

    for (i = 0; i < count; i++) {
        argv[1 + i] = parcels[i]->key;
    }

    ngx_paste_stats_batch(&store->shared->stats, NGX_PASTE_BATCH_REDIS, count);

    return ngx_paste_redis_send(store->redis, 1 + count, argv,
                                ngx_paste_batch_landed, flight);
}


ngx_flag_t
ngx_paste_cache_get_reply(ngx_paste_task_t         *task,
                          const ngx_paste_entry_t  *entry,
                          const ngx_paste_parcel_t *parcel, paste_item_t *item)
{
    const redisReply *reply = task->result;
    ngx_str_t         value;

    if (reply->type != REDIS_REPLY_ARRAY || parcel->place >= reply->elements
        || reply->element[parcel->place]->type != REDIS_REPLY_STRING)
    {
        return 0;
    }

    reply = reply->element[parcel->place];
    value = ngx_paste_copy(task->pool, paste_bytes(reply->str, reply->len));

    if (!believe(entry, value, item) || !paste_item_is_servable(item)) {
        return 0;
    }

    if (entry->store->cache_size && !parcel->repeat) {
        ngx_paste_memory_put(entry->store, hash_of(entry), value);
    }

    return 1;
}


void
ngx_paste_cache_put(const ngx_paste_entry_t *entry, ngx_str_t value,
                    const paste_stamp_t *stamp)
{
    ngx_paste_store_t *store = entry->store;
    u_char             key[PREFIX_LEN + MAX_KEY_LEN], life[NGX_INT64_LEN];
    ngx_str_t          argv[5];

    if (!ngx_paste_stamp_holds(store, entry->key, stamp)) {
        return;
    }

    if (store->cache_size) {
        ngx_paste_memory_put(store, hash_of(entry), value);
    }

    if (store->redis == NULL || entry->form == NGX_PASTE_ABSENT
        || entry->key.len > MAX_KEY_LEN)
    {
        return;
    }

    argv[0] = paste_str("SET");
    argv[1] = redis_key(key, entry);
    argv[2] = value;
    argv[3] = paste_str("PX");
    argv[4] = paste_bytes(
        life,
        ngx_sprintf(life, "%L", stamp->deadline - ngx_paste_now()) - life);

    (void) ngx_paste_redis_send(store->redis, 5, argv, NULL, NULL);
}


void
ngx_paste_cache_forget(ngx_paste_store_t *store, ngx_str_t key)
{
    static const ngx_paste_form_t forms[] = { NGX_PASTE_PLAIN, NGX_PASTE_GZIP };

    ngx_paste_entry_t entry = { store, ngx_paste_epoch(store), 0, key };
    u_char            buf[PREFIX_LEN + MAX_KEY_LEN];
    ngx_str_t         argv[2] = { ngx_string("DEL") };
    ngx_uint_t        i;

    if (store->redis == NULL || key.len > MAX_KEY_LEN) {
        return;
    }

    for (i = 0; i < paste_countof(forms); i++) {
        entry.form = forms[i];
        argv[1] = redis_key(buf, &entry);

        (void) ngx_paste_redis_send(store->redis, 2, argv, NULL, NULL);
    }
}
