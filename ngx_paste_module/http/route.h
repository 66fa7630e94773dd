/*
 * Routes are tables.  Each file of handlers exports one, route.c lists them,
 * and 405s, reserved slugs and the OpenAPI document all follow from that.
 */

#ifndef NGX_PASTE_ROUTE_H
#define NGX_PASTE_ROUTE_H


#include "http/conf.h"
#include "model/input.h"


#define NGX_PASTE_ROUTE_PARAMS 2


typedef struct ngx_paste_request_s ngx_paste_request_t;

/* A step of the request's task.  It answers, or fails with a status. */
typedef ngx_int_t (*ngx_paste_handler_pt)(ngx_paste_request_t *pr);


/* How a protocol reads requests and words its errors. */
typedef struct {
    paste_decode_pt      decode;
    ngx_paste_handler_pt refuse;         /* answers with pr->task.error */
    unsigned             no_cookies : 1; /* a cookie never authenticates */
} ngx_paste_dialect_t;


typedef enum {
    NGX_PASTE_PUBLIC,  /* the viewer is not worked out */
    NGX_PASTE_ANYONE,  /* it is, and may be a stranger */
    NGX_PASTE_CREATOR, /* whoever paste_create allows */
    NGX_PASTE_OWNER,   /* an account, or a browser's anonymous identity */
    NGX_PASTE_USER,    /* an account */
    NGX_PASTE_ADMIN
} ngx_paste_access_t;


#define NGX_PASTE_RATED   0x01 /* counts towards paste_rate */
#define NGX_PASTE_REVOKES 0x02 /* this nginx catches up before it answers */
#define NGX_PASTE_LARGE   0x04 /* the body may hold a paste, or many links */
#define NGX_PASTE_ARRAY   0x08 /* the body may be an array of objects */
#define NGX_PASTE_SOCIAL  0x10 /* exists only under paste_social */

#define NGX_PASTE_ARRAY_MAX 1000


/* A table of these ends with a row of zeros. */
typedef struct {
    ngx_uint_t method; /* one; GET brings HEAD with it */

    /*
     * Below the mount.  "{name}" matches a segment, and "{name...}" all that is
     * left, even nothing.  Of two matches, the one with the longer literal text
     * wins; a path that starts with a parameter never matches a reserved name.
     */
    const char *path;

    ngx_uint_t                 group;
    ngx_paste_access_t         access;
    ngx_uint_t                 flags;
    const ngx_paste_dialect_t *dialect; /* NULL: ngx_paste_dialect_json */
    const paste_field_t       *fields;  /* NULL: body and query are not read */
    ngx_paste_handler_pt       handler; /* NULL: ngx_paste_call_handler() */
    const char                *sql;     /* NGX_PASTE_CALL("function") */
    ngx_uint_t                 status;  /* of success; 0: 200 */

    const char *summary; /* these two are for OpenAPI */
    const char *answer;  /* the name of the answer's schema */
} ngx_paste_route_t;


/* Errors as RFC 9457; and as a page for browsers, one line for others. */
extern const ngx_paste_dialect_t ngx_paste_dialect_json;
extern const ngx_paste_dialect_t ngx_paste_dialect_form;

/* The same for reads, whose query is not ours. */
extern const ngx_paste_dialect_t ngx_paste_dialect_read;

/* For a route that takes no field, and so refuses any. */
extern const paste_field_t ngx_paste_no_fields[];


void ngx_paste_routes_init(void);

/* Every route in turn, from 0; then NULL. */
const ngx_paste_route_t *ngx_paste_route_at(ngx_uint_t index);

/*
 * Sets pr->route and its params; or fails with 404, or 405 and pr->allowed.
 * Sets pr->dialect either way.
 */
ngx_int_t ngx_paste_route_match(ngx_paste_request_t *pr);

/* Of a method that some route takes. */
const char *ngx_paste_method_name(ngx_uint_t method);

/* Whether a route's path starts with this segment, in any letter case. */
bool ngx_paste_route_is_reserved(paste_str_t slug);


#endif
