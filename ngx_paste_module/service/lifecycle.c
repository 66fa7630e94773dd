/*
 * Puts a store's parts together, and starts its jobs.
 */

#include "async/job.h"
#include "async/thread.h"
#include "service/fanout.h"
#include "service/lifecycle.h"
#include "service/purge.h"
#include "service/revoke.h"
#include "service/scan.h"
#include "service/sweep.h"
#include "service/visits.h"
#include "store/cache.h"
#include "store/db.h"
#include "store/items.h"
#include "store/s3.h"
#include "store/shared.h"


#define SAMPLE_INTERVAL 1000


static void      share_counters(ngx_paste_store_t *store);
static ngx_int_t sample_queues(ngx_paste_task_t *task, void *data);


static ngx_int_t (*const starts[])(ngx_cycle_t *, ngx_paste_store_t *) = {
    ngx_paste_tail_start,  ngx_paste_visits_start, ngx_paste_sweep_start,
    ngx_paste_purge_start, ngx_paste_scan_start,   ngx_paste_fanout_start,
};


ngx_int_t
ngx_paste_store_prepare(ngx_conf_t *cf, ngx_paste_store_t *store, void *tag)
{
    if (ngx_paste_threads_add(cf) != NGX_OK
        || ngx_paste_db_create(cf, store) != NGX_OK
        || ngx_paste_items_create(cf, store) != NGX_OK
        || ngx_paste_cache_create(cf, store) != NGX_OK
        || ngx_paste_tail_create(cf, store) != NGX_OK)
    {
        return NGX_ERROR;
    }

    return ngx_paste_shared_add(cf, store, tag);
}


ngx_int_t
ngx_paste_store_start(ngx_cycle_t *cycle, ngx_paste_store_t *store)
{
    ngx_uint_t i;

    share_counters(store);

    if (store->redis != NULL) {
        ngx_paste_redis_start(store->redis);
    }

    for (i = 0; i < paste_countof(starts); i++) {
        if (starts[i](cycle, store) != NGX_OK) {
            return NGX_ERROR;
        }
    }

    return ngx_paste_job_start(cycle, sample_queues, store, 0, SAMPLE_INTERVAL)
               ? NGX_OK
               : NGX_ERROR;
}


static void
share_counters(ngx_paste_store_t *store)
{
    ngx_uint_t         i;
    ngx_paste_stats_t *stats = &store->shared->stats;
    ngx_paste_pg_t   **replicas = store->replicas.elts;

    ngx_paste_pg_health(store->postgres)->stats = &stats->postgres;

    for (i = 0; i < store->replicas.nelts; i++) {
        ngx_paste_pg_health(replicas[i])->stats = &stats->replicas;
    }

    if (store->redis != NULL) {
        ngx_paste_redis_health(store->redis)->stats = &stats->redis;
    }

    if (store->s3 != NULL) {
        ngx_paste_s3_health(store->s3)->stats = &stats->s3;
    }
}


static ngx_int_t
sample_queues(ngx_paste_task_t *task, void *data)
{
    ngx_paste_store_t *store = data;
    ngx_paste_lane_t   lane;

    for (lane = 0; lane < NGX_PASTE_LANES; lane++) {
        ngx_paste_stats_queue(
            &store->shared->stats, lane,
            ngx_paste_pg_pending(ngx_paste_db_lane(store, lane))
                + ngx_paste_items_queued(store, lane));
    }

    return NGX_OK;
}


void
ngx_paste_store_stop(ngx_paste_store_t *store)
{
    ngx_paste_db_close(store);

    if (store->redis != NULL) {
        ngx_paste_redis_close(store->redis);
    }
}
