/*
 * A store's counters, in its shared zone, where they outlast a reload.
 *
 * Each worker counts in a block of its own, so that no cache line travels
 * between processors.  The additions are atomic all the same: a worker shares
 * its block with the one that it replaces, and beyond NGX_PASTE_STATS_BLOCKS
 * with others too.
 */

#ifndef NGX_PASTE_STATS_H
#define NGX_PASTE_STATS_H


#include "store/store.h"


#define NGX_PASTE_STATS_BLOCKS   32
#define NGX_PASTE_STATS_ROUTES   128
#define NGX_PASTE_STATS_STATUSES 32

/* Batches of up to 1, 2, 4 ... items, and the rest. */
#define NGX_PASTE_STATS_SIZES 12

/* The index for a request that matched no route. */
#define NGX_PASTE_NO_ROUTE (NGX_PASTE_STATS_ROUTES - 1)


typedef enum {
    NGX_PASTE_BATCH_READ,
    NGX_PASTE_BATCH_REDIS,
    NGX_PASTE_BATCH_INSERT,
    NGX_PASTE_BATCHES
} ngx_paste_batch_kind_t;


/* Nothing but counters, so that blocks can be summed as arrays. */
typedef struct {
    ngx_atomic_t sources[NGX_PASTE_SOURCES];
    ngx_atomic_t batched[NGX_PASTE_BATCHES];
    ngx_atomic_t batches[NGX_PASTE_BATCHES][NGX_PASTE_STATS_SIZES];
    ngx_atomic_t requests[NGX_PASTE_STATS_ROUTES][NGX_PASTE_STATS_STATUSES];
} ngx_paste_counters_t;


typedef struct {
    ngx_atomic_t depths[NGX_PASTE_LANES];
    ngx_atomic_t sampled_at; /* ngx_current_msec */
} ngx_paste_queues_t;


/* About 1 MB; starts as zeros. */
typedef struct {
    ngx_paste_net_stats_t postgres;
    ngx_paste_net_stats_t replicas;
    ngx_paste_net_stats_t redis;
    ngx_paste_net_stats_t s3;

    ngx_paste_queues_t   queues[NGX_MAX_PROCESSES];
    ngx_paste_counters_t blocks[NGX_PASTE_STATS_BLOCKS];
} ngx_paste_stats_t;


void ngx_paste_stats_request(ngx_paste_stats_t *stats, ngx_uint_t route,
                             ngx_uint_t status, ngx_paste_source_t source);

/* size is at least 1. */
void ngx_paste_stats_batch(ngx_paste_stats_t     *stats,
                           ngx_paste_batch_kind_t kind, ngx_uint_t size);

/* This worker's depth of a lane.  It counts for 2 s, so call this oftener. */
void ngx_paste_stats_queue(ngx_paste_stats_t *stats, ngx_paste_lane_t lane,
                           ngx_uint_t depth);


/* Over all workers. */
void       ngx_paste_stats_sum(const ngx_paste_stats_t *stats,
                               ngx_paste_counters_t    *sum);
ngx_uint_t ngx_paste_stats_depth(const ngx_paste_stats_t *stats,
                                 ngx_paste_lane_t         lane);

/* The status that a column of requests counts; 0 for all others. */
ngx_uint_t ngx_paste_stats_status(ngx_uint_t column);


#endif
