/*
 * Follows the revocation log, so that no cache serves what has changed.
 */

#ifndef NGX_PASTE_REVOKE_H
#define NGX_PASTE_REVOKE_H


#include "store/store.h"


ngx_int_t ngx_paste_tail_create(ngx_conf_t *cf, ngx_paste_store_t *store);

/* At a worker's start: migrates, then polls the log for good. */
ngx_int_t ngx_paste_tail_start(ngx_cycle_t *cycle, ngx_paste_store_t *store);

/* A step, on a store: makes this nginx see all that was revoked before now. */
ngx_int_t ngx_paste_tail_catch_up(ngx_paste_task_t *task, void *store);


#endif
