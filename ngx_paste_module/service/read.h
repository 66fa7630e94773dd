/*
 * Finding an item: shared memory, then Redis, then PostgreSQL.
 */

#ifndef NGX_PASTE_READ_H
#define NGX_PASTE_READ_H


#include "store/cache.h"


typedef struct {
    ngx_paste_store_t *store;
    ngx_str_t          key;

    unsigned gzip : 1;          /* the caller would rather have gzip */
    unsigned remember_miss : 1; /* a miss may be a second old */

    /*
     * The outcome, in the task's pool.  If a small paste has a gzip_size, its
     * content is gzip.
     */
    paste_item_t       item;
    ngx_paste_source_t source;

    /* For the way there. */
    ngx_paste_entry_t  entry;
    ngx_paste_parcel_t parcel;
    paste_stamp_t      stamp;
} ngx_paste_lookup_t;


/*
 * Fails with 404 only if the primary has no such row.  What it finds may be
 * expired or gone: paste_guard() decides.
 */
ngx_int_t ngx_paste_read(ngx_paste_task_t *task, ngx_paste_lookup_t *lookup);


#endif
