/*
 * The bytes of large pastes, in PostgreSQL chunks or in S3.
 *
 * A body is recorded as pending before its first byte is written.  The insert
 * of its item claims it; otherwise the sweep does, when the writer's task has
 * ended or, after a crash, its lease has run out.
 * A body's name says where it is, so a store that turns S3 on still finds its
 * older ones.
 */

#ifndef NGX_PASTE_BODY_H
#define NGX_PASTE_BODY_H


#include "store/store.h"


/* Stores the parts end to end; they must last as long as the task waits. */
ngx_int_t ngx_paste_body_write(ngx_paste_task_t *task, ngx_paste_store_t *store,
                               const ngx_str_t *parts, ngx_str_t *name);

/*
 * Reads from offset: at least a byte, and at most length or
 * NGX_PASTE_BODY_CHUNK.  Leaves an ngx_str_t in task->result, whose bytes last
 * until the task next waits.
 */
ngx_int_t ngx_paste_body_read(ngx_paste_task_t *task, ngx_paste_store_t *store,
                              ngx_str_t name, off_t offset, size_t length);

#define NGX_PASTE_BODY_CHUNK (512 * 1024L)

ngx_paste_source_t ngx_paste_body_source(ngx_str_t name);

/*
 * For a burnt paste's reader: renews the body's lease; or ends it, so that the
 * next sweep reclaims it.  Neither is waited for.
 */
void ngx_paste_body_hold(ngx_paste_store_t *store, ngx_str_t name);
void ngx_paste_body_release(ngx_paste_store_t *store, ngx_str_t name);

/* A job's step, on a store: reclaims some bodies; hurries if more are due. */
ngx_int_t ngx_paste_body_sweep(ngx_paste_task_t *task, void *store);


#endif
