/*
 * Counting, and adding up for a scrape.  Nothing here takes a lock.
 */

#include "store/stats.h"


/* A dead worker's last sample must not count for good. */
#define SAMPLE_LIFETIME 2000


static const u_char columns[] = {
    [200] = 1,  [201] = 2,  [202] = 3,  [204] = 4,  [206] = 5,  [301] = 6,
    [302] = 7,  [303] = 8,  [304] = 9,  [307] = 10, [308] = 11, [400] = 12,
    [401] = 13, [403] = 14, [404] = 15, [405] = 16, [408] = 17, [409] = 18,
    [410] = 19, [411] = 20, [412] = 21, [413] = 22, [414] = 23, [415] = 24,
    [416] = 25, [429] = 26, [499] = 27, [500] = 28, [502] = 29, [503] = 30,
    [504] = 31,
};


#define own_block(stats) (&(stats)->blocks[ngx_worker % NGX_PASTE_STATS_BLOCKS])


void
ngx_paste_stats_request(ngx_paste_stats_t *stats, ngx_uint_t route,
                        ngx_uint_t status, ngx_paste_source_t source)
{
    ngx_uint_t            column;
    ngx_paste_counters_t *block = own_block(stats);

    column = status < paste_countof(columns) ? columns[status] : 0;
    route = ngx_min(route, NGX_PASTE_NO_ROUTE);

    (void) ngx_atomic_fetch_add(&block->requests[route][column], 1);

    if (source != NGX_PASTE_SOURCE_NONE) {
        (void) ngx_atomic_fetch_add(&block->sources[source], 1);
    }
}


void
ngx_paste_stats_batch(ngx_paste_stats_t *stats, ngx_paste_batch_kind_t kind,
                      ngx_uint_t size)
{
    ngx_uint_t            bucket = 0;
    ngx_paste_counters_t *block = own_block(stats);

    while (bucket < NGX_PASTE_STATS_SIZES - 1 && size > (1U << bucket)) {
        bucket++;
    }

    (void) ngx_atomic_fetch_add(&block->batches[kind][bucket], 1);
    (void) ngx_atomic_fetch_add(&block->batched[kind], size);
}


void
ngx_paste_stats_queue(ngx_paste_stats_t *stats, ngx_paste_lane_t lane,
                      ngx_uint_t depth)
{
    /* unlike ngx_worker, a slot is not shared with a worker that is exiting */
    ngx_paste_queues_t *queues = &stats->queues[ngx_process_slot];

    queues->depths[lane] = depth;
    queues->sampled_at = ngx_current_msec;
}


void
ngx_paste_stats_sum(const ngx_paste_stats_t *stats, ngx_paste_counters_t *sum)
{
    ngx_uint_t          block, i;
    ngx_atomic_t       *to = (ngx_atomic_t *) sum;
    const ngx_atomic_t *from;

    ngx_memzero(sum, sizeof(ngx_paste_counters_t));

    for (block = 0; block < NGX_PASTE_STATS_BLOCKS; block++) {
        from = (const ngx_atomic_t *) &stats->blocks[block];

        for (i = 0; i < sizeof(*sum) / sizeof(*to); i++) {
            to[i] += from[i];
        }
    }
}


ngx_uint_t
ngx_paste_stats_depth(const ngx_paste_stats_t *stats, ngx_paste_lane_t lane)
{
    ngx_uint_t     slot, depth = 0;
    ngx_msec_int_t age;

    for (slot = 0; slot < NGX_MAX_PROCESSES; slot++) {
        age = ngx_current_msec - stats->queues[slot].sampled_at;

        if (age < SAMPLE_LIFETIME) {
            depth += stats->queues[slot].depths[lane];
        }
    }

    return depth;
}


ngx_uint_t
ngx_paste_stats_status(ngx_uint_t column)
{
    const u_char *found = memchr(columns, column, sizeof(columns));

    return found ? found - columns : 0;
}
