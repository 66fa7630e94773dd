/*
 * The clock has a zone of its own, so that it outlives every reload, also one
 * that changes the store.  It does not outlive nginx: should the time of day
 * have gone back meanwhile, the insert finds the id taken and we take the next.
 */

#include "service/snowflake.h"

#include "model/snowflake.h"


/* More in a row means that another nginx has this node's number. */
#define MAX_CONFLICTS 64


struct ngx_paste_snowflakes_s {
    ngx_uint_t      node;
    ngx_shm_zone_t *zone; /* its data is the clock */
};


static ngx_str_t zone_name = ngx_string("paste_snowflakes");


static ngx_int_t
init_zone(ngx_shm_zone_t *zone, void *old_clock)
{
    zone->data = old_clock ? old_clock
                           : ngx_slab_calloc((ngx_slab_pool_t *) zone->shm.addr,
                                             sizeof(paste_snowflake_clock_t));

    return zone->data ? NGX_OK : NGX_ERROR;
}


char *
ngx_paste_ids(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_int_t               node;
    ngx_str_t              *args = cf->args->elts;
    ngx_str_t               prefix = ngx_string("node=");
    ngx_paste_store_t      *store = conf;
    ngx_paste_snowflakes_t *snowflakes;

    if (store->snowflakes) {
        return "is duplicate";
    }

    if (cf->args->nelts == 2 && paste_str_is(args[1], "hash")) {
        return NGX_CONF_OK;
    }

    if (cf->args->nelts != 3 || !paste_str_is(args[1], "snowflake")
        || !paste_str_starts(args[2], prefix))
    {
        return "takes \"hash\" or \"snowflake node=NUMBER\"";
    }

    node = ngx_atoi(args[2].data + prefix.len, args[2].len - prefix.len);

    if (node == NGX_ERROR || node > PASTE_SNOWFLAKE_NODE_MAX) {
        return "takes a node from 0 to " ngx_value(PASTE_SNOWFLAKE_NODE_MAX);
    }

    snowflakes = ngx_palloc(cf->pool, sizeof(ngx_paste_snowflakes_t));
    if (snowflakes == NULL) {
        return NGX_CONF_ERROR;
    }

    snowflakes->node = node;
    snowflakes->zone =
        ngx_shared_memory_add(cf, &zone_name, 8 * ngx_pagesize, &zone_name);

    if (snowflakes->zone == NULL) {
        return NGX_CONF_ERROR;
    }

    snowflakes->zone->init = init_zone;
    store->snowflakes = snowflakes;

    return NGX_CONF_OK;
}


bool
ngx_paste_snowflake_mint(ngx_paste_store_t *store, paste_draft_t *draft,
                         const paste_pool_t *pool)
{
    size_t   len;
    u_char   id[PASTE_ID_MAX];
    uint64_t snowflake;

    if (draft->conflicts >= MAX_CONFLICTS) {
        return paste_refuse(&draft->error, NGX_PASTE_UNAVAILABLE,
                            "no free id was found");
    }

    len = ngx_max(draft->origin->id_length, PASTE_SNOWFLAKE_LEN);

    snowflake = paste_snowflake_next(store->snowflakes->zone->data,
                                     store->snowflakes->node, ngx_paste_now());

    if (!paste_snowflake_id(store->minter, snowflake, id, len)) {
        return paste_no_memory(&draft->error);
    }

    return paste_draft_set_id(draft, pool, paste_bytes(id, len));
}
