/*
 * Encoded items in the two cache tiers, shared memory and Redis.  Nothing that
 * comes out of either is believed until its stamp has been checked.
 */

#ifndef NGX_PASTE_CACHE_H
#define NGX_PASTE_CACHE_H


#include "async/batch.h"
#include "model/item.h"
#include "store/store.h"


/* The forms in which an item is cached, each under a key of its own. */
typedef enum {
    NGX_PASTE_PLAIN = 'i',
    NGX_PASTE_GZIP = 'z',  /* a small paste's content is gzip, if that pays */
    NGX_PASTE_ABSENT = '0' /* a miss; in memory only */
} ngx_paste_form_t;


typedef struct {
    ngx_paste_store_t *store;
    uint64_t           epoch;
    ngx_paste_form_t   form;
    ngx_str_t          key;
} ngx_paste_entry_t;


ngx_int_t ngx_paste_cache_create(ngx_conf_t *cf, ngx_paste_store_t *store);

/* Each "get" gives an item whose strings are in pool, or returns 0. */
ngx_flag_t ngx_paste_cache_get(const ngx_paste_entry_t *entry, ngx_pool_t *pool,
                               paste_item_t *item);

/* Asks Redis; ngx_paste_cache_get_reply() then also fills the memory tier. */
ngx_int_t  ngx_paste_cache_ask(ngx_paste_task_t        *task,
                               const ngx_paste_entry_t *entry,
                               ngx_paste_parcel_t      *parcel);
ngx_flag_t ngx_paste_cache_get_reply(ngx_paste_task_t         *task,
                                     const ngx_paste_entry_t  *entry,
                                     const ngx_paste_parcel_t *parcel,
                                     paste_item_t             *item);

/* Fills both tiers with an item's encoding, unless it is stale already. */
void ngx_paste_cache_put(const ngx_paste_entry_t *entry, ngx_str_t value,
                         const paste_stamp_t *stamp);

/* Removes what Redis has of key, so that deleted content does not linger. */
void ngx_paste_cache_forget(ngx_paste_store_t *store, ngx_str_t key);


#endif
