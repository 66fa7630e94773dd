/*
 * What this nginx knows of the revocation log: a fixed shared array from the
 * hash of a key to the position of its last revocation.  Keys that share a slot
 * cost each other a cache miss and nothing else.
 */

#ifndef NGX_PASTE_REVOCATIONS_H
#define NGX_PASTE_REVOCATIONS_H


#include <stdatomic.h>

#include "model/item.h"
#include "store/store.h"


#define NGX_PASTE_REVOCATION_SLOTS 65536


typedef struct {
    _Atomic uint64_t epoch;
    u_char           secret[PASTE_HASH_LEN];

    _Atomic int64_t cursor; /* the last entry applied, and its nonce */
    int64_t         nonce;
    _Atomic int64_t floor; /* entries up to here were never seen */

    /*
     * The cursor of a moment ago, which is what new values are stamped with: on
     * Citus a shard may show its change a little after the log does.
     */
    _Atomic int64_t settled;
    int64_t         settling;
    ngx_msec_t      settling_since;

    ngx_atomic_t polled_at;  /* when the last poll that was answered began */
    ngx_atomic_t checked_at; /* that, or when the last one failed */
    ngx_atomic_t tried_at; /* the same, with the failures that did not count */
    ngx_atomic_t woke_at;  /* when polling went on after a stall */

    _Atomic int64_t slots[NGX_PASTE_REVOCATION_SLOTS];
} ngx_paste_revocations_t;


/* A worker's means of polling the log, and the poll that is in flight. */
typedef struct {
    ngx_paste_store_t   *store;
    ngx_paste_pg_lane_t *lane;
    ngx_msec_t           began;
    uint64_t             epoch; /* as known when it began */

    /* Called with each key that is news to this nginx. */
    void (*revoked)(ngx_paste_store_t *store, ngx_str_t key);
} ngx_paste_poll_t;


ngx_int_t ngx_paste_poll_init(ngx_conf_t *cf, ngx_paste_store_t *store,
                              ngx_paste_poll_t *poll);

/* Reads the log on from the cursor, and applies it. */
ngx_int_t ngx_paste_revocations_poll(ngx_paste_task_t *task,
                                     ngx_paste_poll_t *poll);

/*
 * False when revocations may have been missed for longer than we promise,
 * though PostgreSQL is not known to be out of reach: after a start or a stall.
 */
ngx_flag_t ngx_paste_revocations_are_current(ngx_paste_store_t *store);

/* Part of every cache key; 0 until the log has been read. */
uint64_t ngx_paste_epoch(ngx_paste_store_t *store);

/* The stamp for a value.  Take it, and the epoch, before asking the primary. */
paste_stamp_t ngx_paste_stamp(ngx_paste_store_t *store);

/* Whether a value of key with this stamp, of this epoch, may be believed. */
ngx_flag_t ngx_paste_stamp_holds(ngx_paste_store_t *store, ngx_str_t key,
                                 const paste_stamp_t *stamp);

/* Whether key has not been revoked since position. */
ngx_flag_t ngx_paste_position_holds(ngx_paste_store_t *store, ngx_str_t key,
                                    int64_t position);


#endif
