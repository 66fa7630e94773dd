/*
 * One Redis server and this worker's one connection to it, which is kept open,
 * and opened again whenever it is lost.
 */

#ifndef NGX_PASTE_REDIS_NODE_H
#define NGX_PASTE_REDIS_NODE_H


#include "net/redis_dial.h"
#include "net/redis_reader.h"


typedef enum {
    NGX_PASTE_REDIS_PLAIN,
    NGX_PASTE_REDIS_PRIMARY,  /* must confirm with ROLE that it is one */
    NGX_PASTE_REDIS_SENTINEL, /* holds no data */
    NGX_PASTE_REDIS_SHARD     /* handlers also get its MOVED and ASK errors */
} ngx_paste_redis_role_t;


typedef struct {
    ngx_paste_redis_handler_pt handler;
    void                      *data;
    ngx_uint_t                 tick; /* of the watchdog, when it was queued */
    uint64_t                   sent; /* microseconds; 0 unless it is timed */
} ngx_paste_redis_command_t;


typedef struct {
    ngx_paste_redis_dial_t   dial; /* first, so that it can be cast */
    ngx_paste_redis_role_t   role;
    ngx_paste_health_t       health;
    ngx_paste_redis_reader_t reader;

    ngx_buf_t  greeting;  /* AUTH, SELECT, then PING or ROLE */
    ngx_uint_t greetings; /* how many of them */
    ngx_uint_t greeted;   /* how many have been answered */
    ngx_buf_t  out;       /* held back until all have */

    ngx_paste_redis_command_t *commands; /* a ring */
    ngx_uint_t                 first;
    ngx_uint_t                 pending;

    ngx_event_t flush;
    ngx_event_t keeper;   /* dials, or pings */
    ngx_event_t watchdog; /* ticks while commands are pending */
    ngx_uint_t  tick;
    ngx_uint_t  heard; /* the tick of the server's last sign of life */

    unsigned open : 1;
    unsigned ready : 1;
    unsigned proven : 1; /* it has been ready for a while */

    u_char host[NGX_PASTE_REDIS_MAX_HOST + 1];
    u_char name[NGX_PASTE_REDIS_MAX_HOST + sizeof("redis sentinel []:65535")];
} ngx_paste_redis_node_t;


/* node must be zeroed.  Nothing happens until ngx_paste_redis_node_start(). */
void ngx_paste_redis_node_init(ngx_paste_redis_node_t        *node,
                               ngx_paste_redis_role_t         role,
                               const ngx_paste_redis_login_t *login);

/* address is copied.  Fails what is pending if the node was connected. */
void ngx_paste_redis_node_start(ngx_paste_redis_node_t          *node,
                                const ngx_paste_redis_address_t *address);

/* As ngx_paste_redis_send(). */
ngx_int_t ngx_paste_redis_node_send(ngx_paste_redis_node_t *node,
                                    ngx_uint_t argc, const ngx_str_t *argv,
                                    ngx_paste_redis_handler_pt handler,
                                    void                      *data);

/* Frees all that the node holds, and calls no handler. */
void ngx_paste_redis_node_close(ngx_paste_redis_node_t *node);


static ngx_inline ngx_flag_t
ngx_paste_redis_node_is(const ngx_paste_redis_node_t    *node,
                        const ngx_paste_redis_address_t *address)
{
    return node->dial.address.port == address->port
           && paste_str_equal(node->dial.address.host, address->host);
}


/* Sets a timer anew; ngx_add_timer() alone ignores a change under 300 ms. */
void ngx_paste_redis_schedule(ngx_event_t *timer, ngx_msec_t delay);
void ngx_paste_redis_unschedule(ngx_event_t *timer);

/* An event that does not keep a worker from exiting. */
#define ngx_paste_redis_event(function, argument)                              \
    ((ngx_event_t){ .handler = function,                                       \
                    .data = argument,                                          \
                    .log = ngx_cycle->log,                                     \
                    .cancelable = 1 })


#endif
