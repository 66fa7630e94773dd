/*
 * A request to one of our routes, and the driver that takes it through
 * match, body, decode, who, rate, handler.
 */

#ifndef NGX_PASTE_REQUEST_H
#define NGX_PASTE_REQUEST_H


#include "http/route.h"
#include "model/viewer.h"
#include "service/read.h"


/* One element of an array body: its checked fields, or why there are none. */
typedef struct {
    json_t       *args;
    paste_error_t error;
} ngx_paste_element_t;


typedef struct {
    paste_policy_t policy;
    paste_input_t  source;
    json_t        *decoded; /* before checking, so a form can be shown again */

    ngx_paste_element_t *elements; /* NULL unless the body is an array */
    ngx_uint_t           nelements;
    json_t              *checked; /* holds the elements' args */
} ngx_paste_input_t;


struct ngx_paste_request_s {
    ngx_paste_task_t      task; /* first, so that a step can cast it */
    ngx_http_request_t   *r;
    ngx_paste_loc_conf_t *conf;
    ngx_paste_store_t    *store;

    ngx_str_t                  path; /* decoded, below the mount */
    const ngx_paste_route_t   *route;
    const ngx_paste_dialect_t *dialect;
    ngx_uint_t                 route_index;
    ngx_str_t                  params[NGX_PASTE_ROUTE_PARAMS];
    ngx_uint_t                 allowed; /* methods, for a 405 */

    ngx_paste_input_t *input; /* these two: NULL if the route has no fields */
    json_t            *args;

    paste_viewer_t viewer;
    ngx_str_t      credential; /* the hash of the key or cookie that said so */

    ngx_paste_lookup_t lookup;
    ngx_str_t          suffix; /* what followed the id: ".py", "+", "/more" */

    ngx_str_t base_url;      /* once it has been asked for */
    ngx_str_t cache_control; /* empty: no-store */
    time_t    retry_after;

    ngx_queue_t client; /* the task, while it waits to read or write */

    unsigned identified : 1;
    unsigned respelled : 1;  /* the slug was found in lower case */
    unsigned answered : 1;   /* the header has been sent */
    unsigned declined : 1;   /* it fell through to the site */
    unsigned store_down : 1; /* and without knowing */
};


#define ngx_paste_request(task) ((ngx_paste_request_t *) (task))


/* For the PRECONTENT phase: after limits and auth, and able to decline. */
ngx_int_t ngx_paste_request_handler(ngx_http_request_t *r);

/* Ours, also after an internal redirect; or NULL. */
ngx_paste_request_t *ngx_paste_request_of(ngx_http_request_t *r);

/* ngx_paste_then() and ngx_paste_catch() for steps that need only pr. */
void ngx_paste_next(ngx_paste_request_t *pr, ngx_paste_handler_pt handler);
void ngx_paste_finally(ngx_paste_request_t *pr, ngx_paste_handler_pt handler);

#define ngx_paste_refuse(pr, status, field, cause)                             \
    ngx_paste_fail(&(pr)->task, status, field, cause)


/* A request header by its lower-case name; data is NULL if it is absent. */
ngx_str_t ngx_paste_header(ngx_http_request_t *r, ngx_str_t name);

/* Whether it asks for HTML. */
ngx_flag_t ngx_paste_is_browser(ngx_paste_request_t *pr);

/* Where our links are; ends in a slash.  data is NULL when memory runs out. */
ngx_str_t ngx_paste_base_url(ngx_paste_request_t *pr);

/* The base, then prefix ("raw/"), then the id, percent-encoded. */
ngx_str_t ngx_paste_url(ngx_paste_request_t *pr, const char *prefix,
                        ngx_str_t id);

/* The key of id on this location's site; data is NULL when memory runs out. */
#define ngx_paste_key(pr, id)                                                  \
    paste_key(&(pr)->task.memory, (pr)->conf->site, id)

/* Frees value with the request, and returns it; NULL stays NULL. */
json_t *ngx_paste_keep(ngx_paste_request_t *pr, json_t *value);


#endif
