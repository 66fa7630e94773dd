/*
 * One paste_store: its settings, its connections and its shared memory.  Each
 * worker has its own copy of the structure; each part keeps its own state
 * behind a pointer.
 */

#ifndef NGX_PASTE_STORE_H
#define NGX_PASTE_STORE_H


#include "async/task.h"
#include "model/id.h"
#include "net/postgres.h"
#include "net/redis.h"


/* Work that must not wait for other work has a lane of its own. */
typedef enum {
    NGX_PASTE_LANE_READ,  /* items and credentials */
    NGX_PASTE_LANE_WRITE, /* new items and used-up ones */
    NGX_PASTE_LANE_QUERY, /* the cold routes */
    NGX_PASTE_LANE_BODY,  /* chunks of large pastes */
    NGX_PASTE_LANE_JOB,   /* migrations, sweeps, visits, outboxes */
    NGX_PASTE_LANES
} ngx_paste_lane_t;


typedef enum {
    NGX_PASTE_SOURCE_NONE,
    NGX_PASTE_SOURCE_MEMORY,
    NGX_PASTE_SOURCE_REDIS,
    NGX_PASTE_SOURCE_POSTGRES,
    NGX_PASTE_SOURCE_S3,
    NGX_PASTE_SOURCES
} ngx_paste_source_t;


typedef struct ngx_paste_shared_s     ngx_paste_shared_t;
typedef struct ngx_paste_db_s         ngx_paste_db_t;
typedef struct ngx_paste_items_s      ngx_paste_items_t;
typedef struct ngx_paste_cache_s      ngx_paste_cache_t;
typedef struct ngx_paste_tail_s       ngx_paste_tail_t;
typedef struct ngx_paste_logins_s     ngx_paste_logins_t;
typedef struct ngx_paste_s3_s         ngx_paste_s3_t;
typedef struct ngx_paste_purge_s      ngx_paste_purge_t;
typedef struct ngx_paste_scan_s       ngx_paste_scan_t;
typedef struct ngx_paste_visits_s     ngx_paste_visits_t;
typedef struct ngx_paste_snowflakes_s ngx_paste_snowflakes_t;


typedef struct {
    ngx_str_t  name;
    ngx_str_t  named_in; /* file:line of a use before its block */
    ngx_str_t  conninfo;
    size_t     cache_size; /* 0 when off */
    ngx_msec_t cache_ttl;
    ngx_msec_t sweep; /* 0 when off */
    ngx_flag_t migrate;
    ngx_flag_t social; /* some location has paste_social on */

    ngx_flag_t has_admin_key;
    u_char     admin_key_hash[PASTE_HASH_LEN];

    ngx_paste_pg_t         *postgres;
    ngx_array_t             replicas; /* of ngx_paste_pg_t * */
    ngx_paste_redis_t      *redis; /* this and the next four: NULL if not set */
    ngx_paste_s3_t         *s3;
    ngx_paste_purge_t      *purge;
    ngx_paste_scan_t       *scan;
    ngx_paste_snowflakes_t *snowflakes;

    ngx_paste_shared_t *shared;
    ngx_paste_db_t     *db;
    ngx_paste_items_t  *items;
    ngx_paste_cache_t  *cache;
    ngx_paste_tail_t   *tail;
    ngx_paste_logins_t *logins;
    ngx_paste_visits_t *visits;

    paste_minter_t *minter; /* set before any id is made */
    uint64_t        minter_epoch;
} ngx_paste_store_t;


#endif
