/*
 * A non-blocking, pipelining Redis client: hiredis's reader over nginx's own
 * connections and TLS.  Commands queued during one turn of the event loop go
 * out in one write.  A single server, Sentinel and Cluster differ only in how
 * a key picks its connection.
 */

#ifndef NGX_PASTE_REDIS_H
#define NGX_PASTE_REDIS_H


#include <ngx_config.h>
#include <ngx_core.h>

#include <hiredis/hiredis.h>

#include "net/health.h"


/* A longer string arrives as nil, as does one that would overfill its reply. */
#define NGX_PASTE_REDIS_MAX_VALUE (1024 * 1024L)
#define NGX_PASTE_REDIS_MAX_REPLY (32 * 1024 * 1024L)


typedef struct ngx_paste_redis_s ngx_paste_redis_t;


/*
 * Called exactly once, never from within ngx_paste_redis_send().  reply is a
 * redisReply, freed on return; or NULL after an error reply, a timeout or a
 * lost connection.  Its type and size are the server's word: check them.
 */
typedef void (*ngx_paste_redis_handler_pt)(void *data, void *reply);


/*
 * Each reads cf->args, as "redis URL", "redis_sentinel NAME URL..." and
 * "redis_cluster URL...", and returns NULL after logging what is wrong.
 */
ngx_paste_redis_t *ngx_paste_redis_single(ngx_conf_t *cf);
ngx_paste_redis_t *ngx_paste_redis_sentinel(ngx_conf_t *cf);
ngx_paste_redis_t *ngx_paste_redis_cluster(ngx_conf_t *cf);

/* Connects in the background, and stays connected from then on. */
void ngx_paste_redis_start(ngx_paste_redis_t *redis);

/*
 * argv is copied, and argv[1] is the key.  handler may be NULL.  Returns
 * NGX_ERROR, with no call, when the breaker is open or the queue is full.
 */
ngx_int_t ngx_paste_redis_send(ngx_paste_redis_t *redis, ngx_uint_t argc,
                               const ngx_str_t           *argv,
                               ngx_paste_redis_handler_pt handler, void *data);

/* Whether one command may name several keys: not so in a cluster. */
ngx_flag_t ngx_paste_redis_multikey(ngx_paste_redis_t *redis);

/* Set its stats before ngx_paste_redis_start(). */
ngx_paste_health_t *ngx_paste_redis_health(ngx_paste_redis_t *redis);

/* For a worker's exit: closes everything, and calls no handler. */
void ngx_paste_redis_close(ngx_paste_redis_t *redis);


#endif
