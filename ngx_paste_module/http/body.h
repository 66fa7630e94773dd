/*
 * From the request's query and body to its checked fields.
 */

#ifndef NGX_PASTE_HTTP_BODY_H
#define NGX_PASTE_HTTP_BODY_H


#include "http/request.h"


/* Sets pr->input, and pr->args unless the body is an array. */
ngx_int_t ngx_paste_read_input(ngx_paste_request_t *pr);

/*
 * Sets pr->input->source.body: memory, or a temporary file mapped into it.
 * Fails with 413 as soon as the body is known to be too large for the route.
 */
ngx_int_t ngx_paste_read_body(ngx_paste_request_t *pr);


#endif
