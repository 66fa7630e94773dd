/*
 * The client's entry points, and the simplest topology: one server.
 */

#include "net/redis_topology.h"


typedef struct {
    ngx_paste_redis_t      redis;
    ngx_paste_redis_node_t node;
} single_t;


static void
start_single(ngx_paste_redis_t *redis)
{
    ngx_paste_redis_node_init(redis->node, NGX_PASTE_REDIS_PLAIN,
                              &redis->conf->login);
    ngx_paste_redis_node_start(redis->node, redis->conf->addresses.elts);
}


static void
close_single(ngx_paste_redis_t *redis)
{
    ngx_paste_redis_node_close(redis->node);
}


ngx_paste_redis_t *
ngx_paste_redis_single(ngx_conf_t *cf)
{
    single_t               *single;
    ngx_paste_redis_conf_t *conf;

    conf = ngx_paste_redis_conf(cf, 1, 0);
    single = ngx_pcalloc(cf->pool, sizeof(single_t));

    if (conf == NULL || single == NULL) {
        return NULL;
    }

    if (conf->addresses.nelts > 1) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "\"redis\" takes one URL; several servers need "
                           "\"redis_sentinel\" or \"redis_cluster\"");
        return NULL;
    }

    single->redis = (ngx_paste_redis_t){
        .conf = conf,
        .health = &single->node.health,
        .node = &single->node,
        .start = start_single,
        .close = close_single,
    };

    return &single->redis;
}


void
ngx_paste_redis_start(ngx_paste_redis_t *redis)
{
    redis->start(redis);
}


ngx_int_t
ngx_paste_redis_send(ngx_paste_redis_t *redis, ngx_uint_t argc,
                     const ngx_str_t *argv, ngx_paste_redis_handler_pt handler,
                     void *data)
{
    if (redis->node) {
        return ngx_paste_redis_node_send(redis->node, argc, argv, handler,
                                         data);
    }

    return ngx_paste_redis_cluster_send(redis, argc, argv, handler, data);
}


ngx_flag_t
ngx_paste_redis_multikey(ngx_paste_redis_t *redis)
{
    return redis->node != NULL;
}


ngx_paste_health_t *
ngx_paste_redis_health(ngx_paste_redis_t *redis)
{
    return redis->health;
}


void
ngx_paste_redis_close(ngx_paste_redis_t *redis)
{
    redis->close(redis);
}
