/*
 * The way of a read.  A cache or a replica can only say "here it is"; anything
 * else is left to the next tier, and in the end to the primary.
 */

#include <ngx_config.h>
#include <ngx_core.h>

#include "model/media.h"
#include "service/read.h"
#include "store/items.h"
#include "store/revocations.h"


#define MISS_LIFE 1000

/* Below this, gzip's own header eats the gain. */
#define GZIP_MIN 256


static ngx_int_t from_redis(ngx_paste_task_t *task, void *data);
static ngx_int_t ask_postgres(ngx_paste_task_t   *task,
                              ngx_paste_lookup_t *lookup, ngx_flag_t replica);
static ngx_int_t from_replica(ngx_paste_task_t *task, void *data);
static ngx_int_t from_primary(ngx_paste_task_t *task, void *data);
static ngx_int_t keep(ngx_paste_task_t *task, ngx_paste_lookup_t *lookup,
                      ngx_flag_t cacheable);


ngx_int_t
ngx_paste_read(ngx_paste_task_t *task, ngx_paste_lookup_t *lookup)
{
    ngx_paste_store_t *store = lookup->store;
    ngx_paste_entry_t *entry = &lookup->entry, absent;

    *entry =
        (ngx_paste_entry_t){ store, ngx_paste_epoch(store),
                             lookup->gzip ? NGX_PASTE_GZIP : NGX_PASTE_PLAIN,
                             lookup->key };

    lookup->source = NGX_PASTE_SOURCE_MEMORY;

    if (ngx_paste_cache_get(entry, task->pool, &lookup->item)) {
        return NGX_OK;
    }

    if (lookup->remember_miss) {
        absent = *entry;
        absent.form = NGX_PASTE_ABSENT;

        if (ngx_paste_cache_get(&absent, task->pool, &lookup->item)) {
            return 404;
        }
    }

    lookup->source = NGX_PASTE_SOURCE_NONE;

    if (store->redis == NULL) {
        return ask_postgres(task, lookup, store->replicas.nelts > 0);
    }

    ngx_paste_catch(task, from_redis, lookup);

    return ngx_paste_cache_ask(task, entry, &lookup->parcel);
}


static ngx_int_t
from_redis(ngx_paste_task_t *task, void *data)
{
    ngx_paste_lookup_t *lookup = data;

    if (task->rc == NGX_OK
        && ngx_paste_cache_get_reply(task, &lookup->entry, &lookup->parcel,
                                     &lookup->item))
    {
        lookup->source = NGX_PASTE_SOURCE_REDIS;
        return NGX_OK;
    }

    return ask_postgres(task, lookup, lookup->store->replicas.nelts > 0);
}


static ngx_int_t
ask_postgres(ngx_paste_task_t *task, ngx_paste_lookup_t *lookup,
             ngx_flag_t replica)
{
    lookup->stamp = ngx_paste_stamp(lookup->store);
    lookup->parcel.key = lookup->key;

    if (replica) {
        ngx_paste_catch(task, from_replica, lookup);

    } else {
        ngx_paste_then(task, from_primary, lookup);
    }

    return ngx_paste_items_fetch(task, lookup->store, &lookup->parcel, replica);
}


static ngx_flag_t
is_cacheable(const paste_item_t *item)
{
    return !item->gone && !paste_item_is_guarded(item)
           && !paste_item_is_expired(item, ngx_paste_now());
}


static ngx_int_t
from_replica(ngx_paste_task_t *task, void *data)
{
    ngx_paste_lookup_t *lookup = data;
    int64_t             replayed = 0;

    if (task->rc != NGX_OK
        || !ngx_paste_items_find(task->result, lookup->key, &lookup->item,
                                 &replayed)
        || !is_cacheable(&lookup->item)
        || !ngx_paste_position_holds(lookup->store, lookup->key, replayed))
    {
        /* It may point into the rows, which last only until the next wait. */
        lookup->item = (paste_item_t){ 0 };

        return ask_postgres(task, lookup, 0);
    }

    lookup->stamp.position = ngx_min(lookup->stamp.position, replayed);

    return keep(task, lookup, 1);
}


static ngx_int_t
from_primary(ngx_paste_task_t *task, void *data)
{
    ngx_paste_lookup_t *lookup = data;

    if (ngx_paste_items_find(task->result, lookup->key, &lookup->item,
                             &lookup->stamp.position))
    {
        return keep(task, lookup, is_cacheable(&lookup->item));
    }

    lookup->item = (paste_item_t){ .key = lookup->key };
    lookup->entry.form = NGX_PASTE_ABSENT;
    lookup->stamp.deadline = ngx_paste_now() + MISS_LIFE;

    return keep(task, lookup, lookup->remember_miss) == NGX_OK ? 404
                                                               : NGX_ERROR;
}


/*
 * Encodes the item, which moves it from the batch's rows into the task's pool,
 * and offers the encoding to the caches.
 */

static ngx_int_t
keep(ngx_paste_task_t *task, ngx_paste_lookup_t *lookup, ngx_flag_t cacheable)
{
    ngx_paste_store_t *store = lookup->store;
    paste_item_t      *item = &lookup->item;
    ngx_str_t          value, gzip;

    cacheable = cacheable && !lookup->parcel.repeat
                && (store->cache_size || store->redis);

    if (cacheable && lookup->gzip && item->body.len == 0
        && item->content.len >= GZIP_MIN && paste_media_is_text(item->media)
        && paste_media_gzip(&task->memory, item->content, &gzip))
    {
        item->content = gzip;
        item->gzip_size = (int64_t) gzip.len;
    }

    if (item->expires_at) {
        lookup->stamp.deadline =
            ngx_min(lookup->stamp.deadline, item->expires_at);
    }

    value.len = paste_item_encoded_size(item);
    value.data = ngx_pnalloc(task->pool, value.len);

    if (value.data == NULL) {
        return NGX_ERROR;
    }

    paste_item_encode(value.data, item, &lookup->stamp);
    (void) paste_item_decode(value, item, &lookup->stamp);

    if (cacheable) {
        ngx_paste_cache_put(&lookup->entry, value, &lookup->stamp);
    }

    lookup->source = NGX_PASTE_SOURCE_POSTGRES;

    return NGX_OK;
}
