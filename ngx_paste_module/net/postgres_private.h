/*
 * What the files of the PostgreSQL client share:
 *
 *     postgres.c           lanes, their queues, and the breaker
 *     postgres_conninfo.c  the connection string, taken apart
 *     postgres_connect.c   from no connection to one that is ready
 *     postgres_pipeline.c  queries and results on a ready connection
 */

#ifndef NGX_PASTE_POSTGRES_PRIVATE_H
#define NGX_PASTE_POSTGRES_PRIVATE_H


#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_event.h>

#include "net/postgres.h"
#include "net/resolve.h"


#define NGX_PASTE_PG_BINARY 1


typedef struct {
    char     *host;    /* a name, an address or a socket's directory */
    char     *port;    /* these two may be empty */
    ngx_str_t look_up; /* empty for a Unix socket */
} ngx_paste_pg_host_t;


typedef struct {
    ngx_str_t   name;  /* for the log */
    ngx_array_t hosts; /* of ngx_paste_pg_host_t */
    ngx_msec_t  connect_timeout;

    /* For libpq.  Each attempt fills in the first three values. */
    const char **keywords;
    const char **values;
} ngx_paste_pg_conninfo_t;

enum {
    NGX_PASTE_PG_HOST,
    NGX_PASTE_PG_HOSTADDR,
    NGX_PASTE_PG_PORT
};


/* A query from ngx_paste_pg_send() to its last result, in one allocation. */
typedef struct {
    ngx_queue_t place; /* in its lane's queue, or its connection's */
    ngx_queue_t age;   /* in its lane, until it is answered */

    ngx_paste_pg_lane_t    *lane;
    ngx_paste_pg_handler_pt handler; /* NULL once it is answered */
    void                   *data;
    ngx_msec_t              deadline;
    uint64_t                started;

    const char  *sql;
    int          nparams;
    const char **values;
    int         *lengths;
    int         *formats;
    size_t       bytes;

    PGresult  *result;
    ngx_uint_t preparing; /* the number of the statement sent ahead of it */
    unsigned   sent : 1;
    unsigned   repeated : 1;
} ngx_paste_pg_request_t;


typedef enum {
    NGX_PASTE_PG_CLOSED = 0,
    NGX_PASTE_PG_CONNECTING,
    NGX_PASTE_PG_READY,
    NGX_PASTE_PG_RETIRING /* takes no more queries */
} ngx_paste_pg_state_t;


/* The search for a host that will have us. */
typedef struct {
    ngx_uint_t            host;
    ngx_uint_t            hosts_left;
    ngx_paste_resolve_t  *lookup;
    ngx_paste_addresses_t addresses;
    ngx_uint_t            address; /* the next to try */
    ngx_uint_t            answers; /* the server's, when it began */
    ngx_flag_t            timed_out;
    size_t                error_len;
    u_char                error[768]; /* of every attempt */
} ngx_paste_pg_search_t;


typedef struct {
    const char *sql;
    ngx_uint_t  number;
} ngx_paste_pg_statement_t;


typedef struct {
    ngx_paste_pg_t      *pg;
    ngx_paste_pg_lane_t *lane; /* NULL for the probe */
    ngx_paste_pg_state_t state;

    PGconn           *pq;
    ngx_connection_t *connection; /* watches the socket, which is libpq's */
    ngx_event_t       timer;
    ngx_flag_t        pooled; /* each transaction may get another backend */

    ngx_queue_t sent;
    ngx_uint_t  in_flight;
    ngx_msec_t  progress_at;

    ngx_pool_t *pool;
    ngx_array_t statements; /* of ngx_paste_pg_statement_t */
    ngx_uint_t  last_statement;

    ngx_paste_pg_search_t search;
} ngx_paste_pg_conn_t;


struct ngx_paste_pg_lane_s {
    ngx_paste_pg_t       *pg;
    ngx_paste_pg_limits_t limits;
    ngx_paste_pg_conn_t  *conns;

    ngx_queue_t queue;  /* not yet sent */
    ngx_queue_t by_age; /* not yet answered */
    ngx_uint_t  pending;
    size_t      bytes;

    ngx_event_t dispatch;
    ngx_event_t timer;      /* no later than the oldest query's deadline */
    ngx_msec_t  refused_at; /* when a connection last could not be made */
};


struct ngx_paste_pg_s {
    ngx_paste_pg_conninfo_t conninfo;
    ngx_flag_t              writable;
    ngx_uint_t              host;    /* the last that worked */
    ngx_uint_t              answers; /* grows while the server lives */

    ngx_array_t lanes; /* of ngx_paste_pg_lane_t * */
    ngx_array_t conns; /* of ngx_paste_pg_conn_t *: those of all lanes */

    ngx_paste_health_t  health;
    ngx_paste_pg_conn_t probe;
    ngx_event_t         retry;
};


/* postgres_conninfo.c */

ngx_int_t ngx_paste_pg_parse(ngx_conf_t *cf, ngx_paste_pg_conninfo_t *info,
                             ngx_str_t text, ngx_flag_t writable);


/* postgres_connect.c */

/* Ends in ngx_paste_pg_connected() or ngx_paste_pg_unreachable(). */
void ngx_paste_pg_connect(ngx_paste_pg_conn_t *conn);
void ngx_paste_pg_disconnect(ngx_paste_pg_conn_t *conn);

ngx_int_t ngx_paste_pg_watch(ngx_paste_pg_conn_t *conn,
                             ngx_event_handler_pt handler, ngx_flag_t read,
                             ngx_flag_t write);

/* Sends our settings for the transaction that follows.  0 on failure. */
int ngx_paste_pg_send_settings(ngx_paste_pg_conn_t *conn);


/* postgres_pipeline.c */

ngx_int_t ngx_paste_pg_pipeline_start(ngx_paste_pg_conn_t *conn);
void      ngx_paste_pg_pipeline_send(ngx_paste_pg_conn_t    *conn,
                                     ngx_paste_pg_request_t *request);

/* Closes it as soon as nothing is in flight. */
void ngx_paste_pg_retire(ngx_paste_pg_conn_t *conn);

/* Closes it now, and fails what is in flight. */
void ngx_paste_pg_drop(ngx_paste_pg_conn_t *conn);


/* postgres.c */

void ngx_paste_pg_connected(ngx_paste_pg_conn_t *conn);
void ngx_paste_pg_unreachable(ngx_paste_pg_conn_t *conn);

/* Finds out whether the server lives. */
void ngx_paste_pg_probe(ngx_paste_pg_t *pg);
void ngx_paste_pg_retire_all(ngx_paste_pg_t *pg);

/* Has the lane look for queries to send, later in this turn. */
void ngx_paste_pg_wake(ngx_paste_pg_lane_t *lane);

/* Takes it out of its place, answers it if nothing has, and frees it. */
void ngx_paste_pg_finish(ngx_paste_pg_request_t *request, PGresult *result);


#define ngx_paste_pg_first(queue)                                              \
    ngx_queue_data(ngx_queue_head(queue), ngx_paste_pg_request_t, place)


#endif
