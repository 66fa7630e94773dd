/*
 * paste_status: a store's metrics, in Prometheus's text format.
 */

#ifndef NGX_PASTE_STATUS_H
#define NGX_PASTE_STATUS_H


#include "http/conf.h"


/* The content handler of a location whose conf->status is set. */
ngx_int_t ngx_paste_status_handler(ngx_http_request_t *r);


#endif
