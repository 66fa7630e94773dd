/*
 * Drains one queue of calls to an outside service, as sql/functions/hooks.sql
 * keeps it.  Only an nginx's first worker does so, a few calls at a time.
 */

#ifndef NGX_PASTE_HOOK_H
#define NGX_PASTE_HOOK_H


#include "async/job.h"
#include "net/http.h"
#include "store/store.h"


/* Calls in flight, for each hook. */
#define NGX_PASTE_HOOK_CALLS 4

/* How much of an answer is read. */
#define NGX_PASTE_HOOK_ANSWER 16384


typedef struct ngx_paste_hook_s ngx_paste_hook_t;


/* Acts as a step.  If it fails, all the keys come again later. */
typedef ngx_int_t (*ngx_paste_hook_pt)(ngx_paste_task_t *task,
                                       ngx_paste_hook_t *hook, ngx_str_t *keys,
                                       ngx_uint_t count);


struct ngx_paste_hook_s {
    ngx_str_t         name;   /* nodes with the same name share the work */
    ngx_flag_t        purges; /* the queue is fed from the revocation log */
    ngx_uint_t        batch;  /* keys for each call of the handler, at most */
    ngx_paste_hook_pt handler;
    ngx_paste_http_t *http;

    ngx_paste_store_t *store;
    ngx_paste_job_t   *jobs[NGX_PASTE_HOOK_CALLS];
};


ngx_int_t ngx_paste_hook_start(ngx_cycle_t *cycle, ngx_paste_store_t *store,
                               ngx_paste_hook_t *hook);

/* Returns as a step does: any answer but a 2xx is logged, and a failure. */
ngx_int_t ngx_paste_hook_answered(ngx_paste_hook_t                *hook,
                                  const ngx_paste_http_response_t *response);


#endif
