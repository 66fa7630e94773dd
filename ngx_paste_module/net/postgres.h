/*
 * A non-blocking, pipelining PostgreSQL client over libpq.
 *
 * A server has lanes, each with its own connections, so that one kind of work
 * never waits behind another; they share one breaker.  Connections open on
 * first use and close when idle.  Each query is its own transaction, and is
 * sent again only if the server has said that it was rolled back.
 */

#ifndef NGX_PASTE_POSTGRES_H
#define NGX_PASTE_POSTGRES_H


#include <ngx_config.h>
#include <ngx_core.h>

#include <libpq-fe.h>

#include "net/health.h"


typedef struct ngx_paste_pg_s      ngx_paste_pg_t;
typedef struct ngx_paste_pg_lane_s ngx_paste_pg_lane_t;


typedef struct {
    ngx_uint_t connections; /* at most; another opens when all are busy */
    ngx_uint_t pipeline;    /* queries in flight on each, at most */
    ngx_uint_t max_queries; /* queued and in flight */
    size_t     max_bytes;   /* of their parameters */
    ngx_msec_t timeout;     /* from ngx_paste_pg_send() to the handler */
} ngx_paste_pg_limits_t;


/*
 * Parameters and results are binary, and the statement names each parameter's
 * type ("$1::text").  A parameter whose data is NULL is NULL.
 */
typedef struct {
    const char      *sql; /* lasts for good: its address names the statement */
    ngx_uint_t       nparams;
    const ngx_str_t *params; /* copied */
} ngx_paste_pg_query_t;


/*
 * Called exactly once, never from within ngx_paste_pg_send(), and only after
 * the transaction has ended.  result is a PGresult, freed on return: rows, or
 * the error that the server gave.  It is NULL if the outcome is unknown.
 */
typedef void (*ngx_paste_pg_handler_pt)(void *data, void *result);


/* At configuration; logs the cause and returns NULL for a bad conninfo. */
ngx_paste_pg_t      *ngx_paste_pg_create(ngx_conf_t *cf, ngx_str_t conninfo,
                                         ngx_flag_t writable);
ngx_paste_pg_lane_t *ngx_paste_pg_lane(ngx_conf_t *cf, ngx_paste_pg_t *pg,
                                       const ngx_paste_pg_limits_t *limits);

/* NGX_ERROR, and no call, when the breaker is open or the lane is full. */
ngx_int_t ngx_paste_pg_send(ngx_paste_pg_lane_t        *lane,
                            const ngx_paste_pg_query_t *query,
                            ngx_paste_pg_handler_pt handler, void *data);

ngx_paste_health_t *ngx_paste_pg_health(ngx_paste_pg_t *pg);

/* Queries queued or in flight. */
ngx_uint_t ngx_paste_pg_pending(ngx_paste_pg_lane_t *lane);

/* For a worker's exit: closes everything, and calls no handler. */
void ngx_paste_pg_close(ngx_paste_pg_t *pg);


#endif
