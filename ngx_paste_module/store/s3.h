/*
 * Objects in one S3 bucket.  A name needs no escaping in a URL.  Whatever goes
 * wrong is logged, and fails the task with NGX_PASTE_UNAVAILABLE.
 */

#ifndef NGX_PASTE_S3_H
#define NGX_PASTE_S3_H


#include "store/store.h"


/* Reads "s3 URL region=R credentials=FILE"; logs the cause and returns NULL. */
ngx_paste_s3_t *ngx_paste_s3_create(ngx_conf_t *cf);

/* Stores the parts end to end, in under six minutes or not at all. */
ngx_int_t ngx_paste_s3_put(ngx_paste_task_t *task, ngx_paste_s3_t *s3,
                           ngx_str_t name, const ngx_str_t parts[2]);

/* Leaves an ngx_str_t of 1 to length bytes in task->result. */
ngx_int_t ngx_paste_s3_get(ngx_paste_task_t *task, ngx_paste_s3_t *s3,
                           ngx_str_t name, off_t offset, size_t length);

/* Succeeds too if there is no such object. */
ngx_int_t ngx_paste_s3_delete(ngx_paste_task_t *task, ngx_paste_s3_t *s3,
                              ngx_str_t name);

ngx_paste_health_t *ngx_paste_s3_health(ngx_paste_s3_t *s3);


#endif
