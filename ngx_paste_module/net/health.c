/*
 * A server's breaker and its log lines.  The state is a worker's own; only the
 * counters are shared.
 */

#include "net/health.h"


#define BACKOFF_FIRST     50
#define BACKOFF_DOUBLINGS 3

/* The least time between two lines about one server. */
#define QUIET_AFTER_NEWS  1000
#define QUIET_AFTER_ERROR 10000
#define QUIET_WHILE_DOWN  60000


const ngx_uint_t ngx_paste_latency_bounds[NGX_PASTE_LATENCY_BUCKETS - 1] = {
    100, 250, 500, 1000, 2500, 5000, 10000, 25000, 100000, 250000, 1000000
};


static void
back_off(ngx_paste_health_t *health)
{
    ngx_uint_t doublings;

    doublings = ngx_min(health->failures - 1, BACKOFF_DOUBLINGS);
    health->retry_at = ngx_current_msec + (BACKOFF_FIRST << doublings);
}


/* Counts a failure, and logs it unless a line went out in the last quiet ms. */
static ngx_flag_t
report(ngx_paste_health_t *health, ngx_msec_t quiet, const char *state,
       const char *fmt, va_list args)
{
    u_char *p, *last;
    u_char  text[NGX_MAX_ERROR_STR / 2];

    if (health->stats) {
        (void) ngx_atomic_fetch_add(&health->stats->failures, 1);
    }

    if (health->logged_at && ngx_current_msec - health->logged_at < quiet) {
        health->unlogged++;
        return 0;
    }

    last = ngx_vslprintf(text, text + sizeof(text), fmt, args);

    while (last > text && last[-1] <= ' ') {
        last--;
    }

    if (health->unlogged) {
        last = ngx_slprintf(last, text + sizeof(text),
                            " (%ui more errors since the last line)",
                            health->unlogged);
    }

    /* a server's own words may span lines */

    for (p = text; p < last; p++) {
        if (*p < ' ' || *p == 0x7f) {
            *p = ' ';
        }
    }

    ngx_log_error(NGX_LOG_ERR, ngx_cycle->log, 0, "paste: %V%s: %*s",
                  &health->name, state, (size_t) (last - text), text);

    health->logged_at = ngx_current_msec;
    health->unlogged = 0;

    return 1;
}


void
ngx_paste_health_failed(ngx_paste_health_t *health, const char *fmt, ...)
{
    va_list args;

    health->failures++;
    back_off(health);

    if (health->stats) {
        health->stats->down = 1;
    }

    va_start(args, fmt);

    if (health->announced) {
        (void) report(health, QUIET_WHILE_DOWN, " is still down", fmt, args);

    } else {
        health->announced =
            report(health, QUIET_AFTER_NEWS, " is down", fmt, args);
    }

    va_end(args);
}


void
ngx_paste_health_ok(ngx_paste_health_t *health)
{
    health->failures = 0;

    /* another worker may have set it, and be gone */

    if (health->stats && health->stats->down) {
        health->stats->down = 0;
    }

    if (health->announced) {
        health->announced = 0;
        health->unlogged = 0;

        /* at the level of the line that it answers */
        ngx_log_error(NGX_LOG_ERR, ngx_cycle->log, 0, "paste: %V is back",
                      &health->name);
    }
}


void
ngx_paste_health_warn(ngx_paste_health_t *health, const char *fmt, ...)
{
    va_list args;

    va_start(args, fmt);
    (void) report(health, QUIET_AFTER_ERROR, "", fmt, args);
    va_end(args);
}


ngx_flag_t
ngx_paste_health_may_retry(ngx_paste_health_t *health)
{
    if (ngx_paste_health_is_up(health)) {
        return 1;
    }

    if ((ngx_msec_int_t) (health->retry_at - ngx_current_msec) > 0) {
        return 0;
    }

    back_off(health);

    return 1;
}


void
ngx_paste_health_rejected(ngx_paste_health_t *health)
{
    if (health->stats) {
        (void) ngx_atomic_fetch_add(&health->stats->rejected, 1);
    }
}


void
ngx_paste_health_observe(ngx_paste_health_t *health, uint64_t started)
{
    uint64_t   took;
    ngx_uint_t i;

    if (health->stats == NULL) {
        return;
    }

    took = ngx_paste_microseconds() - started;

    for (i = 0; i < NGX_PASTE_LATENCY_BUCKETS - 1; i++) {
        if (took <= ngx_paste_latency_bounds[i]) {
            break;
        }
    }

    (void) ngx_atomic_fetch_add(&health->stats->latency[i], 1);
    (void) ngx_atomic_fetch_add(&health->stats->latency_us, took);
}


uint64_t
ngx_paste_microseconds(void)
{
    struct timespec now;

    (void) clock_gettime(CLOCK_MONOTONIC, &now);

    return (uint64_t) now.tv_sec * 1000000 + now.tv_nsec / 1000;
}
