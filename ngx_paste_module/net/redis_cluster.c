/*
 * Redis Cluster.  Each node has its own breaker, so that its loss fails only
 * its own keys.  The slot map is a hint: MOVED corrects one entry, and has the
 * whole map read again, as does a node that is down.
 *
 * Nodes are freed only from the timer, and only when nothing refers to them.
 */

#include "net/redis_topology.h"


#define SLOTS         16384
#define MAX_NODES     1024
#define MAX_REDIRECTS 3
#define MAX_HELD      (32 * 1024 * 1024)

#define CHECK_INTERVAL 250
#define MAP_LIFETIME   10000


typedef struct {
    ngx_paste_redis_node_t node;
    ngx_uint_t             slots; /* how many it serves */
    ngx_flag_t             seed;  /* configured, so never forgotten */
} shard_t;


typedef struct {
    ngx_paste_redis_t  redis;
    ngx_paste_health_t health; /* down only when every node is */

    shard_t   *owners[SLOTS];
    shard_t   *shards[MAX_NODES];
    ngx_uint_t count;
    ngx_uint_t turn;

    ngx_queue_t requests;
    size_t      held; /* by them */

    ngx_event_t timer;
    shard_t    *asked; /* for the map, and yet to answer */
    ngx_msec_t  mapped_at;
    ngx_flag_t  stale;
} cluster_t;


/* A command, kept for as long as it may be redirected. */
typedef struct {
    ngx_queue_t                queue;
    cluster_t                 *cluster;
    shard_t                   *shard;
    ngx_paste_redis_handler_pt handler;
    void                      *data;
    size_t                     size;
    ngx_uint_t                 slot;
    ngx_uint_t                 redirects;
    ngx_uint_t                 argc;
    ngx_str_t                  argv[];
} request_t;


/* CRC-16/XMODEM of the key, or of its "{tag}". */
static ngx_uint_t
slot_of(ngx_str_t key)
{
    u_char  *open, *close, *p, *last, x;
    uint16_t crc = 0;

    p = key.data;
    last = p + key.len;

    open = memchr(p, '{', key.len);
    close = open ? memchr(open, '}', last - open) : NULL;

    if (close && close > open + 1) {
        p = open + 1;
        last = close;
    }

    while (p < last) {
        x = (crc >> 8) ^ *p++;
        x ^= x >> 4;
        crc = (crc << 8) ^ (x << 12) ^ (x << 5) ^ x;
    }

    return crc % SLOTS;
}


/* Connects to it if it is new. */
static shard_t *
shard_at(cluster_t *cluster, const ngx_paste_redis_address_t *address)
{
    shard_t   *shard;
    ngx_uint_t i;

    for (i = 0; i < cluster->count; i++) {
        if (ngx_paste_redis_node_is(&cluster->shards[i]->node, address)) {
            return cluster->shards[i];
        }
    }

    if (cluster->count == MAX_NODES) {
        return NULL;
    }

    shard = ngx_calloc(sizeof(shard_t), ngx_cycle->log);
    if (shard == NULL) {
        return NULL;
    }

    cluster->shards[cluster->count++] = shard;

    ngx_paste_redis_node_init(&shard->node, NGX_PASTE_REDIS_SHARD,
                              &cluster->redis.conf->login);
    ngx_paste_redis_node_start(&shard->node, address);

    return shard;
}


/* The node that another has named; without a host, it is on the same one. */
static shard_t *
shard_named(cluster_t *cluster, shard_t *by, ngx_str_t host, long long port)
{
    ngx_paste_redis_address_t address;

    if (host.len == 0) {
        host = by->node.dial.address.host;
    }

    return ngx_paste_redis_address(&address, host, port)
               ? shard_at(cluster, &address)
               : NULL;
}


/* The nodes that are up take turns. */
static shard_t *
any_shard(cluster_t *cluster)
{
    shard_t   *shard;
    ngx_uint_t i;

    for (i = 0; i < cluster->count; i++) {
        shard = cluster->shards[cluster->turn++ % cluster->count];

        if (ngx_paste_health_is_up(&shard->node.health)) {
            return shard;
        }
    }

    return NULL;
}


/* Only a node that serves keys counts in the metrics. */
static void
assign(cluster_t *cluster, ngx_uint_t slot, shard_t *shard)
{
    shard_t *former = cluster->owners[slot];

    if (former && --former->slots == 0) {
        former->node.health.stats = NULL;
    }

    cluster->owners[slot] = shard;

    shard->slots++;
    shard->node.health.stats = cluster->health.stats;
}


/* Each range is [first, last, [host, port, ...], replicas...]. */
static void
mapped(void *data, void *result)
{
    size_t            i;
    shard_t          *shard, *asked;
    long long         slot, last, left = SLOTS;
    cluster_t        *cluster = data;
    const redisReply *map = result, *range, *primary, *host;

    asked = cluster->asked;
    cluster->asked = NULL;

    if (map == NULL) {
        return;
    }

    for (i = 0; i < ngx_min(map->elements, SLOTS); i++) {
        range = map->element[i];
        slot = ngx_paste_redis_element(range, 0)->integer;
        last = ngx_paste_redis_element(range, 1)->integer;
        primary = ngx_paste_redis_element(range, 2);
        host = ngx_paste_redis_element(primary, 0);

        if (slot < 0 || last < slot || last >= SLOTS || last - slot >= left) {
            return;
        }

        left -= last - slot + 1;

        shard = shard_named(cluster, asked, ngx_paste_redis_text(host),
                            ngx_paste_redis_element(primary, 1)->integer);

        while (shard && slot <= last) {
            assign(cluster, slot++, shard);
        }
    }

    cluster->mapped_at = ngx_current_msec;
    cluster->stale = left > 0;
}


static void
read_map(cluster_t *cluster)
{
    static const ngx_str_t argv[] = { ngx_string("CLUSTER"),
                                      ngx_string("SLOTS") };

    shard_t *shard = any_shard(cluster);

    if (shard
        && ngx_paste_redis_node_send(&shard->node, paste_countof(argv), argv,
                                     mapped, cluster)
               == NGX_OK)
    {
        cluster->asked = shard;
    }
}


static void
forget_shard(cluster_t *cluster, ngx_uint_t index)
{
    ngx_paste_redis_node_close(&cluster->shards[index]->node);
    ngx_free(cluster->shards[index]);

    cluster->shards[index] = cluster->shards[--cluster->count];
}


static void
check(ngx_event_t *ev)
{
    shard_t   *shard;
    cluster_t *cluster = ev->data;
    ngx_uint_t i;
    ngx_flag_t some_up = 0, keys_down = 0;

    for (i = cluster->count; i-- > 0; /* void */) {
        shard = cluster->shards[i];

        if (!shard->seed && shard->slots == 0 && shard->node.pending == 0
            && !(cluster->stale && shard->node.ready))
        {
            forget_shard(cluster, i);

        } else if (ngx_paste_health_is_up(&shard->node.health)) {
            some_up = 1;

        } else if (shard->slots) {
            keys_down = 1;
        }
    }

    if (some_up) {
        ngx_paste_health_ok(&cluster->health);

    } else {
        ngx_paste_health_failed(&cluster->health, "no node answers");
    }

    if (cluster->health.stats) {
        cluster->health.stats->down = keys_down || !some_up;
    }

    if (cluster->asked == NULL && !ngx_exiting
        && (cluster->stale || keys_down
            || ngx_current_msec - cluster->mapped_at > MAP_LIFETIME))
    {
        read_map(cluster);
    }

    ngx_add_timer(ev, CHECK_INTERVAL);
}


static void
free_request(request_t *request)
{
    request->cluster->held -= request->size;

    ngx_queue_remove(&request->queue);
    ngx_free(request);
}


static void replied(void *data, void *result);


static ngx_int_t
send_to(request_t *request, shard_t *shard)
{
    request->shard = shard;

    return ngx_paste_redis_node_send(&shard->node, request->argc, request->argv,
                                     replied, request);
}


/* "MOVED 3999 HOST:PORT", or the same after "ASK". */
static ngx_int_t
redirect(request_t *request, ngx_str_t error)
{
    static const ngx_str_t asking = ngx_string("ASKING");

    u_char    *colon;
    shard_t   *shard;
    cluster_t *cluster = request->cluster;
    ngx_flag_t moved;

    moved = paste_str_is(paste_str_split(&error, ' '), "moved");
    (void) paste_str_split(&error, ' ');

    colon = error.len ? memrchr(error.data, ':', error.len) : NULL;

    if (colon == NULL || request->redirects++ == MAX_REDIRECTS) {
        return NGX_ERROR;
    }

    cluster->stale = 1;

    shard = shard_named(
        cluster, request->shard, paste_bytes(error.data, colon - error.data),
        ngx_atoi(colon + 1, error.data + error.len - (colon + 1)));
    if (shard == NULL) {
        return NGX_ERROR;
    }

    if (moved) {
        assign(cluster, request->slot, shard);

    } else if (ngx_paste_redis_node_send(&shard->node, 1, &asking, NULL, NULL)
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    return send_to(request, shard);
}


static void
replied(void *data, void *result)
{
    request_t  *request = data;
    redisReply *reply = result;

    if (reply && reply->type == REDIS_REPLY_ERROR) {
        if (redirect(request, ngx_paste_redis_text(reply)) == NGX_OK) {
            return;
        }

        reply = NULL;
    }

    if (request->handler) {
        request->handler(request->data, reply);
    }

    free_request(request);
}


static request_t *
create_request(cluster_t *cluster, ngx_uint_t argc, const ngx_str_t *argv)
{
    u_char    *p;
    size_t     size;
    request_t *request;
    ngx_uint_t i;

    size = sizeof(request_t) + argc * sizeof(ngx_str_t);

    for (i = 0; i < argc; i++) {
        size += argv[i].len;
    }

    request = cluster->held + size <= MAX_HELD ? ngx_alloc(size, ngx_cycle->log)
                                               : NULL;
    if (request == NULL) {
        return NULL;
    }

    *request = (request_t){ .cluster = cluster, .size = size, .argc = argc };

    p = (u_char *) &request->argv[argc];

    for (i = 0; i < argc; i++) {
        request->argv[i] = paste_bytes(p, argv[i].len);
        p = ngx_cpymem(p, argv[i].data, argv[i].len);
    }

    cluster->held += size;
    ngx_queue_insert_tail(&cluster->requests, &request->queue);

    return request;
}


ngx_int_t
ngx_paste_redis_cluster_send(ngx_paste_redis_t *redis, ngx_uint_t argc,
                             const ngx_str_t           *argv,
                             ngx_paste_redis_handler_pt handler, void *data)
{
    shard_t   *shard;
    request_t *request;
    cluster_t *cluster = (cluster_t *) redis;
    ngx_uint_t slot = slot_of(argv[1]);

    shard = cluster->owners[slot] ? cluster->owners[slot] : any_shard(cluster);

    request = shard ? create_request(cluster, argc, argv) : NULL;
    if (request == NULL) {
        ngx_paste_health_rejected(&cluster->health);
        return NGX_ERROR;
    }

    request->handler = handler;
    request->data = data;
    request->slot = slot;

    if (send_to(request, shard) != NGX_OK) {
        free_request(request);
        return NGX_ERROR;
    }

    return NGX_OK;
}


static void
start_cluster(ngx_paste_redis_t *redis)
{
    shard_t                   *shard;
    cluster_t                 *cluster = (cluster_t *) redis;
    ngx_uint_t                 i;
    ngx_paste_redis_address_t *seeds = redis->conf->addresses.elts;

    for (i = 0; i < redis->conf->addresses.nelts; i++) {
        shard = shard_at(cluster, &seeds[i]);
        if (shard) {
            shard->seed = 1;
        }
    }

    cluster->stale = 1;
    cluster->timer = ngx_paste_redis_event(check, cluster);

    ngx_paste_redis_schedule(&cluster->timer, 0);
}


static void
close_cluster(ngx_paste_redis_t *redis)
{
    cluster_t   *cluster = (cluster_t *) redis;
    ngx_queue_t *q, *next;

    ngx_paste_redis_unschedule(&cluster->timer);
    ngx_memzero(cluster->owners, sizeof(cluster->owners));

    while (cluster->count) {
        forget_shard(cluster, 0);
    }

    for (q = ngx_queue_head(&cluster->requests);
         q != ngx_queue_sentinel(&cluster->requests); q = next)
    {
        next = ngx_queue_next(q);
        free_request(ngx_queue_data(q, request_t, queue));
    }
}


ngx_paste_redis_t *
ngx_paste_redis_cluster(ngx_conf_t *cf)
{
    cluster_t              *cluster;
    ngx_paste_redis_conf_t *conf;

    conf = ngx_paste_redis_conf(cf, 1, 0);
    cluster = ngx_pcalloc(cf->pool, sizeof(cluster_t));

    if (conf == NULL || cluster == NULL) {
        return NULL;
    }

    if (conf->login.database) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "a Redis cluster has no database other than 0");
        return NULL;
    }

    cluster->health.name = paste_str("redis cluster");
    ngx_queue_init(&cluster->requests);

    cluster->redis = (ngx_paste_redis_t){
        .conf = conf,
        .health = &cluster->health,
        .start = start_cluster,
        .close = close_cluster,
    };

    return &cluster->redis;
}
