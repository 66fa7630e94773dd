/*
 * What differs between a single server, Sentinel and Cluster.  The structure
 * of each begins with a ngx_paste_redis_t.
 */

#ifndef NGX_PASTE_REDIS_TOPOLOGY_H
#define NGX_PASTE_REDIS_TOPOLOGY_H


#include "net/redis_node.h"


struct ngx_paste_redis_s {
    ngx_paste_redis_conf_t *conf;
    ngx_paste_health_t     *health;
    ngx_paste_redis_node_t *node; /* has every key; NULL in a cluster */

    void (*start)(ngx_paste_redis_t *redis);
    void (*close)(ngx_paste_redis_t *redis);
};


ngx_int_t ngx_paste_redis_cluster_send(ngx_paste_redis_t *redis,
                                       ngx_uint_t argc, const ngx_str_t *argv,
                                       ngx_paste_redis_handler_pt handler,
                                       void                      *data);


#endif
