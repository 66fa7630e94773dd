/*
 * What this nginx knows of the revocation log: a fixed shared array from the
 * hash of a key to the position of its last revocation.  Keys that share a slot
 * cost each other a cache miss and nothing else.
 */

#ifndef NGX_PASTE_REVOCATIONS_H
#define NGX_PASTE_REVOCATIONS_H


#include "model/item.h"
#include "store/store.h"


/* Part of every cache key; 0 until the log has been read. */
uint64_t ngx_paste_epoch(ngx_paste_store_t *store);

/* The stamp for a value.  Take it, and the epoch, before asking the primary. */
paste_stamp_t ngx_paste_stamp(ngx_paste_store_t *store);

/* Whether a value of key with this stamp, of this epoch, may be believed. */
ngx_flag_t ngx_paste_stamp_holds(ngx_paste_store_t *store, ngx_str_t key,
                                 const paste_stamp_t *stamp);


#endif
