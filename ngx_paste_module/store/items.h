/*
 * Items in PostgreSQL: batched reads, and the group commit.
 */

#ifndef NGX_PASTE_ITEMS_H
#define NGX_PASTE_ITEMS_H


#include "async/batch.h"
#include "model/item.h"
#include "store/store.h"


/* What became of an item that was to be inserted: see paste.insert_items. */
typedef enum {
    NGX_PASTE_INSERTED = '+',
    NGX_PASTE_REUSED = 'r',
    NGX_PASTE_CONFLICT = 'c',
    NGX_PASTE_SPENT = 's', /* by this same request, and now gone */
    NGX_PASTE_TAKEN_DOWN = 't',
    NGX_PASTE_BLOCKED = 'b',
    NGX_PASTE_BODY_LOST = 'l'
} ngx_paste_verdict_t;


ngx_int_t ngx_paste_items_create(ngx_conf_t *cf, ngx_paste_store_t *store);

/* Leaves rows in task->result.  Fails if no replica is up to take it. */
ngx_int_t ngx_paste_items_fetch(ngx_paste_task_t   *task,
                                ngx_paste_store_t  *store,
                                ngx_paste_parcel_t *parcel, ngx_flag_t replica);

/*
 * Finds key in those rows; the item's strings point into them.  A replica's
 * rows also give how much of the revocation log it had replayed.
 */
ngx_flag_t ngx_paste_items_find(const PGresult *rows, ngx_str_t key,
                                paste_item_t *item, int64_t *position);

/* Each parcel's data is its item.  Leaves the verdicts in task->result. */
ngx_int_t ngx_paste_items_insert(ngx_paste_task_t   *task,
                                 ngx_paste_store_t  *store,
                                 ngx_paste_parcel_t *parcels, ngx_uint_t count);

/* A reused item gets the expiry that it now has. */
ngx_paste_verdict_t ngx_paste_items_verdict(const PGresult           *verdicts,
                                            const ngx_paste_parcel_t *parcel);

/* How many wait for their batch to go to a lane. */
ngx_uint_t ngx_paste_items_queued(ngx_paste_store_t *store,
                                  ngx_paste_lane_t   lane);

/* Takes one of the item's uses, at most once; 404 if none was left. */
ngx_int_t ngx_paste_items_use(ngx_paste_task_t *task, ngx_paste_store_t *store,
                              const paste_item_t *item);

/* Fails with 404 unless account is a close friend of the item's owner. */
ngx_int_t ngx_paste_items_befriend(ngx_paste_task_t   *task,
                                   ngx_paste_store_t  *store,
                                   const paste_item_t *item, int64_t account);


#endif
