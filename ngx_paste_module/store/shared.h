/*
 * A store's shared memory.  It outlives reloads, and any worker may die at any
 * instruction, so nothing in it has pointers to keep straight: every part is a
 * fixed array, written in an order that leaves it true at each step.
 */

#ifndef NGX_PASTE_SHARED_H
#define NGX_PASTE_SHARED_H


#include "store/limit.h"
#include "store/memory.h"
#include "store/revocations.h"
#include "store/stats.h"


struct ngx_paste_shared_s {
    ngx_shmtx_t *mutex; /* for writers; the master frees it if one dies */

    ngx_atomic_t migrated;
    ngx_atomic_t tailed_at; /* turns, as for ngx_paste_take_turn() */
    ngx_atomic_t swept_at;

    ngx_paste_revocations_t revocations;
    ngx_paste_allowances_t  allowances;
    ngx_paste_memory_t      memory;
    ngx_paste_stats_t       stats;
};


/* store->shared is set once the configuration has been read. */
ngx_int_t ngx_paste_shared_add(ngx_conf_t *cf, ngx_paste_store_t *store,
                               void *tag);

/* For a job that every worker runs each interval: true for the first. */
ngx_flag_t ngx_paste_take_turn(ngx_atomic_t *taken_at, ngx_msec_t interval);

/* Signed: the moment may come from a worker whose cached time is later. */
#define ngx_paste_since(moment) ((ngx_msec_int_t) (ngx_current_msec - (moment)))


#endif
