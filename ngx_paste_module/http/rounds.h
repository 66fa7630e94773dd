/*
 * Cold routes whose work is too large for one transaction.  As long as the
 * route's function answers {"again": {...}}, it is called once more with those
 * members added to its args; other requests get the lane in between.
 */

#ifndef NGX_PASTE_ROUNDS_H
#define NGX_PASTE_ROUNDS_H


#include "http/call.h"


/* Leaves the last result as ngx_paste_call() does. */
ngx_int_t ngx_paste_call_rounds(ngx_paste_request_t *pr);

/* Answers with it. */
ngx_int_t ngx_paste_rounds_handler(ngx_paste_request_t *pr);


#endif
