/*
 * Sending answers.  Each returns as a step does.  An answer is no-store unless
 * ngx_paste_cacheable() was called, and HEAD gets no body.
 */

#ifndef NGX_PASTE_RESPONSE_H
#define NGX_PASTE_RESPONSE_H


#include "http/request.h"


/* value is not copied, and fails the request if it could split the header. */
ngx_int_t ngx_paste_add_header(ngx_paste_request_t *pr, ngx_str_t name,
                               ngx_str_t value);

/* Sends the answer as gzip, which it already is. */
ngx_int_t ngx_paste_set_gzip(ngx_paste_request_t *pr);

/* Lets nginx answer conditional requests. */
ngx_int_t ngx_paste_set_etag(ngx_paste_request_t *pr, ngx_str_t etag);

/* Sets the cache headers that the item read and the location allow. */
ngx_int_t ngx_paste_cacheable(ngx_paste_request_t *pr);

/* Installs the header filter, which has the last word on Cache-Control. */
void ngx_paste_response_init(void);

/* type and body are not copied. */
ngx_int_t ngx_paste_send(ngx_paste_request_t *pr, ngx_uint_t status,
                         ngx_str_t type, ngx_str_t body);
ngx_int_t ngx_paste_send_text(ngx_paste_request_t *pr, ngx_uint_t status,
                              ngx_str_t text);

/* Takes over value, which may be NULL for want of memory. */
ngx_int_t ngx_paste_send_json(ngx_paste_request_t *pr, ngx_uint_t status,
                              json_t *value);

/* location goes out as it is: nginx does not make it absolute. */
ngx_int_t ngx_paste_send_redirect(ngx_paste_request_t *pr, ngx_uint_t status,
                                  ngx_str_t location);

/*
 * For a body sent in pieces.  length is -1 if unknown.  After the header,
 * r->header_only says that no body is wanted.  ngx_paste_send_piece() waits
 * until the client has taken the piece, whose memory is then free again.
 */
ngx_int_t ngx_paste_send_header(ngx_paste_request_t *pr, ngx_uint_t status,
                                ngx_str_t type, off_t length);
ngx_int_t ngx_paste_send_piece(ngx_paste_request_t *pr, ngx_str_t piece,
                               ngx_flag_t last);


/* Answers with a step's failure, in the request's dialect. */
ngx_int_t ngx_paste_send_error(ngx_paste_request_t *pr, ngx_int_t rc);

/* "field: cause", as UTF-8 that lasts as long as the request. */
const char *ngx_paste_error_text(ngx_paste_request_t *pr,
                                 const paste_error_t *error);

/* "Not Found". */
const char *ngx_paste_status_title(ngx_uint_t status);

/* The RFC 9457 object. */
json_t *ngx_paste_error_json(ngx_paste_request_t *pr,
                             const paste_error_t *error);

/* A dialect's refuse: one line of text. */
ngx_int_t ngx_paste_refuse_text(ngx_paste_request_t *pr);


#endif
