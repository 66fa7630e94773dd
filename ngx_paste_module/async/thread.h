/*
 * Work too heavy for the event loop, on thread pools of our own, so that the
 * operator's file I/O never queues behind a password.
 */

#ifndef NGX_PASTE_THREAD_H
#define NGX_PASTE_THREAD_H


#include "async/task.h"

#include <ngx_thread_pool.h>


/*
 * Runs on a thread, and returns NGX_OK or a failure for the task.  It may use
 * the task's memory, but allocates only from pool, which lasts as long.
 */
typedef ngx_int_t (*ngx_paste_work_pt)(const paste_pool_t *pool, void *data);


/* Declares the pools; may be called more than once. */
ngx_int_t ngx_paste_threads_add(ngx_conf_t *cf);

/* Fails with NGX_PASTE_UNAVAILABLE when too much work is queued. */
ngx_int_t ngx_paste_offload(ngx_paste_task_t *task, ngx_paste_work_pt work,
                            void *data);

/* For getaddrinfo(), which may block for long; valid in a worker. */
ngx_thread_pool_t *ngx_paste_resolver_threads(void);


#endif
