/*
 * Passwords: scrypt, on a thread.  A hash is ASCII text that carries its salt
 * and its cost.
 */

#ifndef NGX_PASTE_PASSWORD_H
#define NGX_PASTE_PASSWORD_H


#include "async/task.h"


ngx_int_t ngx_paste_password_hash(ngx_paste_task_t *task, ngx_str_t password,
                                  ngx_str_t *hash);

/* An empty hash matches nothing, but takes as long.  Both are copied. */
ngx_int_t ngx_paste_password_verify(ngx_paste_task_t *task, ngx_str_t password,
                                    ngx_str_t hash, bool *matches);


#endif
