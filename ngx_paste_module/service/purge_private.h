/*
 * A purge is a call with placeholders in its URL, headers and body.  Those that
 * it uses decide whether it is made for a batch of items, for each item, or for
 * each URL of each item.
 */

#ifndef NGX_PASTE_PURGE_PRIVATE_H
#define NGX_PASTE_PURGE_PRIVATE_H


#include "service/hook.h"
#include "service/purge.h"


#define MAX_STATUS 599


typedef enum {
    TAG,
    TAGS,
    TAGS_JSON,
    URL,
    HOST,
    PATH,
    SECRET,
    PLACEHOLDERS
} placeholder_t;

#define PER_BATCH (1 << TAGS | 1 << TAGS_JSON)
#define PER_URL   (1 << URL | 1 << HOST | 1 << PATH)


typedef struct {
    ngx_str_t site;
    ngx_str_t base_url;
} base_t;


struct ngx_paste_purge_s {
    ngx_paste_hook_t   hook;
    ngx_paste_purge_t *next;

    ngx_str_t   url;
    ngx_str_t   method;
    ngx_array_t headers; /* of ngx_str_t */
    ngx_str_t   body;
    ngx_str_t   secret;
    ngx_uint_t  uses; /* a bit for each placeholder */
    u_char      accepts[MAX_STATUS + 1];

    ngx_array_t bases; /* of base_t, if it uses URLs */
};


/* With a NUL after it; its data is NULL when memory runs out. */
ngx_str_t ngx_paste_purge_expand(ngx_pool_t *pool, ngx_str_t pattern,
                                 const ngx_str_t *values);


#endif
