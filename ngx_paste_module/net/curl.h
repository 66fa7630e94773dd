/*
 * libcurl's multi-socket interface on nginx's event loop.
 */

#ifndef NGX_PASTE_CURL_H
#define NGX_PASTE_CURL_H


#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_event.h>

#include <curl/curl.h>


/* Told of a transfer's end, with its CURLOPT_PRIVATE, outside any callback. */
typedef void (*ngx_paste_curl_handler_pt)(void *data, CURLcode result);


typedef struct {
    ngx_paste_curl_handler_pt handler;
    CURLM                    *multi; /* NULL until the first transfer */
    ngx_event_t               timer;
} ngx_paste_curl_t;


/*
 * Starts a transfer.  Whoever starts one must time it, and so keep an exiting
 * worker alive for it.
 */
ngx_int_t ngx_paste_curl_add(ngx_paste_curl_t *curl, CURL *easy);

/* Frees easy, whether it was added, is running or has ended. */
void ngx_paste_curl_remove(ngx_paste_curl_t *curl, CURL *easy);

/* Closes the idle connections, after every transfer has been removed. */
void ngx_paste_curl_close(ngx_paste_curl_t *curl);


#endif
