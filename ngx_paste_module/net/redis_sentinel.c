/*
 * Redis Sentinel.  One sentinel is asked again and again where the primary is,
 * and the next takes over when that gives no answer or a useless one.  The
 * primary must confirm its role on every connection, since a sentinel that was
 * cut off may not have heard of a failover.
 */

#include "net/redis_topology.h"


#define POLL_INTERVAL  1000
#define RETRY_INTERVAL 200


typedef struct {
    ngx_paste_redis_t       redis;
    ngx_str_t               name;
    ngx_paste_redis_node_t  primary;
    ngx_paste_redis_node_t *sentinels;
    ngx_uint_t              count;
    ngx_uint_t              current;
    ngx_uint_t              tried; /* in vain, in this round */
    ngx_event_t             timer;
} sentinel_t;


static void ask(sentinel_t *s);


static void
move_on(sentinel_t *s)
{
    s->current = (s->current + 1) % s->count;
}


static void
follow(sentinel_t *s, const ngx_paste_redis_address_t *address)
{
    if (!ngx_paste_redis_node_is(&s->primary, address)) {
        if (s->primary.dial.address.port) {
            ngx_log_error(
                NGX_LOG_WARN, ngx_cycle->log, 0,
                "paste: the primary of redis \"%V\" is now %V port %d",
                &s->name, &address->host, (int) address->port);
        }

        ngx_paste_redis_node_start(&s->primary, address);

    } else if (!s->primary.ready) {
        move_on(s);
    }

    ngx_paste_redis_schedule(&s->timer,
                             s->primary.ready ? POLL_INTERVAL : RETRY_INTERVAL);
}


static void
answered(void *data, void *reply)
{
    sentinel_t               *s = data;
    const redisReply         *host, *port;
    ngx_paste_redis_address_t address;

    host = ngx_paste_redis_element(reply, 0);
    port = ngx_paste_redis_element(reply, 1);

    if (ngx_paste_redis_address(&address, ngx_paste_redis_text(host),
                                ngx_atoi((u_char *) port->str, port->len)))
    {
        follow(s, &address);
        return;
    }

    if (reply) {
        ngx_paste_health_warn(&s->sentinels[s->current].health,
                              "it knows no primary named \"%V\"", &s->name);
    }

    s->tried++;
    move_on(s);
    ask(s);
}


static void
ask(sentinel_t *s)
{
    ngx_str_t argv[] = { ngx_string("SENTINEL"),
                         ngx_string("get-master-addr-by-name"), s->name };

    for (/* void */; s->tried < s->count; s->tried++) {
        if (ngx_paste_redis_node_send(&s->sentinels[s->current],
                                      paste_countof(argv), argv, answered, s)
            == NGX_OK)
        {
            return;
        }

        move_on(s);
    }

    /* a primary that is known stays in use without its sentinels */
    if (s->primary.dial.address.port == 0) {
        ngx_paste_health_failed(&s->primary.health,
                                "no sentinel has named the primary of \"%V\"",
                                &s->name);
    }

    ngx_paste_redis_schedule(&s->timer, RETRY_INTERVAL);
}


static void
begin_round(ngx_event_t *ev)
{
    sentinel_t *s = ev->data;

    if (!ngx_exiting) {
        s->tried = 0;
        ask(s);
    }
}


static void
start_sentinel(ngx_paste_redis_t *redis)
{
    ngx_uint_t                 i;
    sentinel_t                *s = (sentinel_t *) redis;
    ngx_paste_redis_address_t *addresses = redis->conf->addresses.elts;

    ngx_paste_redis_node_init(&s->primary, NGX_PASTE_REDIS_PRIMARY,
                              &redis->conf->login);

    for (i = 0; i < s->count; i++) {
        ngx_paste_redis_node_init(&s->sentinels[i], NGX_PASTE_REDIS_SENTINEL,
                                  &redis->conf->sentinel_login);
        ngx_paste_redis_node_start(&s->sentinels[i], &addresses[i]);
    }

    s->timer = ngx_paste_redis_event(begin_round, s);
    ngx_paste_redis_schedule(&s->timer, 0);
}


static void
close_sentinel(ngx_paste_redis_t *redis)
{
    ngx_uint_t  i;
    sentinel_t *s = (sentinel_t *) redis;

    ngx_paste_redis_unschedule(&s->timer);
    ngx_paste_redis_node_close(&s->primary);

    for (i = 0; i < s->count; i++) {
        ngx_paste_redis_node_close(&s->sentinels[i]);
    }
}


ngx_paste_redis_t *
ngx_paste_redis_sentinel(ngx_conf_t *cf)
{
    ngx_str_t              *args = cf->args->elts;
    sentinel_t             *s;
    ngx_paste_redis_conf_t *conf;

    /* the name is logged, and a URL in its place may hold a password */
    if (ngx_strstr(args[1].data, ":/")) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "\"redis_sentinel\" needs the name of the primary "
                           "before its URLs");
        return NULL;
    }

    conf = ngx_paste_redis_conf(cf, 2, 1);
    s = ngx_pcalloc(cf->pool, sizeof(sentinel_t));

    if (conf == NULL || s == NULL) {
        return NULL;
    }

    s->name = args[1];
    s->count = conf->addresses.nelts;

    s->sentinels =
        ngx_pcalloc(cf->pool, s->count * sizeof(ngx_paste_redis_node_t));
    if (s->sentinels == NULL) {
        return NULL;
    }

    s->redis = (ngx_paste_redis_t){
        .conf = conf,
        .health = &s->primary.health,
        .node = &s->primary,
        .start = start_sentinel,
        .close = close_sentinel,
    };

    return &s->redis;
}
