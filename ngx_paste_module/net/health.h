/*
 * A server's breaker, and the one place that tells the operator about it: a
 * line when it fails, a reminder now and then, and a line when it is back.
 */

#ifndef NGX_PASTE_HEALTH_H
#define NGX_PASTE_HEALTH_H


#include <ngx_config.h>
#include <ngx_core.h>


#define NGX_PASTE_LATENCY_BUCKETS 12


/* Counters in shared memory, summed over the workers. */
typedef struct {
    ngx_atomic_t failures;
    ngx_atomic_t rejected;   /* by the breaker, or a full queue */
    ngx_atomic_t latency_us; /* the sum */
    ngx_atomic_t latency[NGX_PASTE_LATENCY_BUCKETS]; /* not cumulative */
    ngx_atomic_t down;                               /* as last seen */
} ngx_paste_net_stats_t;


typedef struct {
    ngx_str_t              name;  /* for the log; holds no secret */
    ngx_paste_net_stats_t *stats; /* may be NULL */

    ngx_uint_t failures; /* in a row: the breaker is open unless 0 */
    ngx_msec_t retry_at;
    ngx_msec_t logged_at;
    ngx_uint_t unlogged;
    ngx_flag_t announced; /* the log has said that it is down */
} ngx_paste_health_t;


/* The upper bounds of all buckets but the last, in microseconds. */
extern const ngx_uint_t ngx_paste_latency_bounds[NGX_PASTE_LATENCY_BUCKETS - 1];


/*
 * Opens the breaker.  Attempts back off from 50 ms to 400 ms.  Formats are
 * nginx's.
 */
void ngx_paste_health_failed(ngx_paste_health_t *health, const char *fmt, ...);
void ngx_paste_health_ok(ngx_paste_health_t *health);

/* Logs an error that is not the server's death, without flooding. */
void ngx_paste_health_warn(ngx_paste_health_t *health, const char *fmt, ...);

/* True, once, when the time has come to try again. */
ngx_flag_t ngx_paste_health_may_retry(ngx_paste_health_t *health);

void ngx_paste_health_rejected(ngx_paste_health_t *health);

/* Records an exchange that began at started, a ngx_paste_microseconds(). */
void     ngx_paste_health_observe(ngx_paste_health_t *health, uint64_t started);
uint64_t ngx_paste_microseconds(void);


#define ngx_paste_health_is_up(health) ((health)->failures == 0)


#endif
