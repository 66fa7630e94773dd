/*
 * /healthz: 200 while reads can be served, and the state of each store.  It
 * asks no server, and reports what this nginx last saw.
 */

#include "http/response.h"
#include "store/shared.h"


static ngx_int_t  healthz(ngx_paste_request_t *pr);
static ngx_flag_t postgres_is_up(ngx_paste_store_t *store);


const ngx_paste_route_t ngx_paste_health_routes[] = {
    { NGX_HTTP_GET, "healthz", NGX_PASTE_GROUP_ALL, NGX_PASTE_PUBLIC,
      .dialect = &ngx_paste_dialect_read, .handler = healthz,
      .summary = "Whether reads can be served, and each store's state",
      .answer = "Health" },
    { 0 },
};


#define state(configured, up) (!(configured) ? "off" : (up) ? "up" : "down")


static ngx_int_t
healthz(ngx_paste_request_t *pr)
{
    ngx_paste_store_t *store = pr->store;
    ngx_flag_t         postgres, redis, s3, cached, whole;
    ngx_uint_t         status = NGX_HTTP_OK;
    const char        *verdict;

    postgres = postgres_is_up(store);

    redis = store->redis != NULL
            && ngx_paste_health_is_up(ngx_paste_redis_health(store->redis));

    s3 = !store->shared->stats.s3.down;

    cached = ngx_paste_epoch(store) != 0 && (store->cache_size || redis)
             && ngx_paste_since(store->shared->revocations.polled_at)
                    < (ngx_msec_int_t) store->cache_ttl;

    whole = postgres && (redis || !store->redis) && (s3 || !store->s3);
    verdict = whole ? "ok" : "degraded";

    if (!postgres && !cached) {
        verdict = "down";
        status = NGX_HTTP_SERVICE_UNAVAILABLE;

        if (ngx_paste_add_header(pr, paste_str("Retry-After"), paste_str("1"))
            != NGX_OK)
        {
            return NGX_ERROR;
        }
    }

    return ngx_paste_send_json(
        pr, status,
        json_pack("{s:s, s:s, s:s, s:s}", "status", verdict, "postgres",
                  state(1, postgres), "redis", state(store->redis, redis), "s3",
                  state(store->s3, s3)));
}


/* Whether it answered the last poll of the revocation log. */

static ngx_flag_t
postgres_is_up(ngx_paste_store_t *store)
{
    ngx_paste_revocations_t *log = &store->shared->revocations;

    /* Read first, as a poll that succeeds writes it last. */
    ngx_msec_t checked_at = log->checked_at;

    return ngx_paste_epoch(store) != 0
           && ngx_paste_since(log->polled_at) <= ngx_paste_since(checked_at)
           && ngx_paste_health_is_up(ngx_paste_pg_health(store->postgres));
}
