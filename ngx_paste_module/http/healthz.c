/*
 * /healthz: 200 while reads can be served, and the state of each store.
 */

#include "http/response.h"
#include "store/shared.h"


static ngx_int_t healthz(ngx_paste_request_t *pr);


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
    ngx_paste_store_t       *store = pr->store;
    ngx_paste_revocations_t *log = &store->shared->revocations;
    ngx_flag_t               known, postgres, redis, s3, serving;

    known = ngx_paste_epoch(store) != 0;

    postgres = known && log->checked_at == log->polled_at
               && ngx_paste_health_is_up(ngx_paste_pg_health(store->postgres));

    redis = store->redis != NULL
            && ngx_paste_health_is_up(ngx_paste_redis_health(store->redis));

    s3 = !store->shared->stats.s3.down;

    serving = postgres
              || (known && (store->cache_size || redis)
                  && ngx_current_msec - log->polled_at < store->cache_ttl);

    return ngx_paste_send_json(
        pr, serving ? NGX_HTTP_OK : NGX_HTTP_SERVICE_UNAVAILABLE,
        json_pack("{s:s, s:s, s:s, s:s}", "status",
                  !serving ? "down"
                  : postgres && (redis || !store->redis) && (s3 || !store->s3)
                      ? "ok"
                      : "degraded",
                  "postgres", state(1, postgres), "redis",
                  state(store->redis, redis), "s3", state(store->s3, s3)));
}
