/*
 * A URL shortener and pastebin: its directives, variables and hooks.
 */

#include "http/directives.h"
#include "http/response.h"
#include "http/store_block.h"
#include "http/view.h"
#include "service/lifecycle.h"


#define ANYWHERE (NGX_HTTP_MAIN_CONF | NGX_HTTP_SRV_CONF | NGX_HTTP_LOC_CONF)


enum {
    VARIABLE_ID,
    VARIABLE_KIND,
    VARIABLE_SOURCE
};


static ngx_int_t   add_variables(ngx_conf_t *cf);
static ngx_int_t   get_variable(ngx_http_request_t        *r,
                                ngx_http_variable_value_t *v, uintptr_t data);
static void       *create_main_conf(ngx_conf_t *cf);
static char       *init_main_conf(ngx_conf_t *cf, void *conf);
static ngx_int_t   add_handlers(ngx_conf_t *cf);
static ngx_int_t   init_module(ngx_cycle_t *cycle);
static ngx_array_t stores_of(ngx_cycle_t *cycle);
static ngx_int_t   init_process(ngx_cycle_t *cycle);
static void        exit_process(ngx_cycle_t *cycle);


/* clang-format off */

static ngx_conf_bitmask_t  groups[] = {
    { ngx_string("read"), NGX_PASTE_GROUP_READ },
    { ngx_string("api"), NGX_PASTE_GROUP_API },
    { ngx_string("ui"), NGX_PASTE_GROUP_UI },
    { ngx_string("clients"), NGX_PASTE_GROUP_CLIENTS },
    { ngx_null_string, 0 }
};


static ngx_conf_enum_t  creators[] = {
    { ngx_string("users"), 0 },
    { ngx_string("anyone"), 1 },
    { ngx_null_string, 0 }
};


static ngx_conf_enum_t  redirects[] = {
    { ngx_string("301"), 301 },
    { ngx_string("302"), 302 },
    { ngx_string("307"), 307 },
    { ngx_string("308"), 308 },
    { ngx_null_string, 0 }
};


static ngx_conf_post_t  max_size_post = { ngx_paste_check_max_size };


static ngx_command_t  commands[] = {

    { ngx_string("paste_store"),
      NGX_HTTP_MAIN_CONF|NGX_CONF_BLOCK|NGX_CONF_TAKE1,
      ngx_paste_store_block,
      NGX_HTTP_MAIN_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("paste"),
      ANYWHERE|NGX_CONF_TAKE1,
      ngx_paste_set_store,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("paste_routes"),
      ANYWHERE|NGX_CONF_1MORE,
      ngx_conf_set_bitmask_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_paste_loc_conf_t, groups),
      groups },

    { ngx_string("paste_fallthrough"),
      ANYWHERE|NGX_CONF_FLAG,
      ngx_conf_set_flag_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_paste_loc_conf_t, fallthrough),
      NULL },

    { ngx_string("paste_base_url"),
      ANYWHERE|NGX_CONF_TAKE1,
      ngx_paste_set_base_url,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("paste_site"),
      ANYWHERE|NGX_CONF_TAKE1,
      ngx_paste_set_site,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_paste_loc_conf_t, site),
      NULL },

    { ngx_string("paste_create"),
      ANYWHERE|NGX_CONF_TAKE1,
      ngx_conf_set_enum_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_paste_loc_conf_t, anyone_creates),
      creators },

    { ngx_string("paste_signup"),
      ANYWHERE|NGX_CONF_FLAG,
      ngx_conf_set_flag_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_paste_loc_conf_t, signup),
      NULL },

    { ngx_string("paste_user"),
      ANYWHERE|NGX_CONF_TAKE1,
      ngx_http_set_complex_value_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_paste_loc_conf_t, user),
      NULL },

    { ngx_string("paste_admin"),
      ANYWHERE|NGX_CONF_TAKE1,
      ngx_http_set_complex_value_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_paste_loc_conf_t, admin),
      NULL },

    { ngx_string("paste_rate"),
      ANYWHERE|NGX_CONF_TAKE12,
      ngx_paste_set_rate,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("paste_quota"),
      ANYWHERE|NGX_CONF_TAKE1,
      ngx_paste_set_quota,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("paste_max_size"),
      ANYWHERE|NGX_CONF_TAKE1,
      ngx_conf_set_size_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_paste_loc_conf_t, max_size),
      &max_size_post },

    { ngx_string("paste_expiry"),
      ANYWHERE|NGX_CONF_TAKE123,
      ngx_paste_set_expiry,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("paste_id_length"),
      ANYWHERE|NGX_CONF_TAKE12,
      ngx_paste_set_id_length,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("paste_edge_ttl"),
      ANYWHERE|NGX_CONF_TAKE1,
      ngx_paste_set_edge_ttl,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_paste_loc_conf_t, edge_ttl),
      NULL },

    { ngx_string("paste_redirect"),
      ANYWHERE|NGX_CONF_TAKE1,
      ngx_conf_set_enum_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_paste_loc_conf_t, redirect),
      redirects },

    { ngx_string("paste_schemes"),
      ANYWHERE|NGX_CONF_1MORE,
      ngx_paste_set_schemes,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

    { ngx_string("paste_visits"),
      ANYWHERE|NGX_CONF_FLAG,
      ngx_conf_set_flag_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_paste_loc_conf_t, visits),
      NULL },

    { ngx_string("paste_country"),
      ANYWHERE|NGX_CONF_TAKE1,
      ngx_http_set_complex_value_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_paste_loc_conf_t, country),
      NULL },

    { ngx_string("paste_social"),
      ANYWHERE|NGX_CONF_FLAG,
      ngx_conf_set_flag_slot,
      NGX_HTTP_LOC_CONF_OFFSET,
      offsetof(ngx_paste_loc_conf_t, social),
      NULL },

    { ngx_string("paste_status"),
      NGX_HTTP_LOC_CONF|NGX_CONF_TAKE1,
      ngx_paste_set_status,
      NGX_HTTP_LOC_CONF_OFFSET,
      0,
      NULL },

      ngx_null_command
};


static ngx_http_variable_t  variables[] = {

    { ngx_string("paste_id"), NULL, get_variable,
      VARIABLE_ID, NGX_HTTP_VAR_NOCACHEABLE, 0 },

    { ngx_string("paste_kind"), NULL, get_variable,
      VARIABLE_KIND, NGX_HTTP_VAR_NOCACHEABLE, 0 },

    { ngx_string("paste_source"), NULL, get_variable,
      VARIABLE_SOURCE, NGX_HTTP_VAR_NOCACHEABLE, 0 },

      ngx_http_null_variable
};


static ngx_http_module_t  module_ctx = {
    add_variables,                         /* preconfiguration */
    add_handlers,                          /* postconfiguration */

    create_main_conf,                      /* create main configuration */
    init_main_conf,                        /* init main configuration */

    NULL,                                  /* create server configuration */
    NULL,                                  /* merge server configuration */

    ngx_paste_create_loc_conf,             /* create location configuration */
    ngx_paste_merge_loc_conf               /* merge location configuration */
};


ngx_module_t  ngx_http_paste_module = {
    NGX_MODULE_V1,
    &module_ctx,                           /* module context */
    commands,                              /* module directives */
    NGX_HTTP_MODULE,                       /* module type */
    NULL,                                  /* init master */
    init_module,                           /* init module */
    init_process,                          /* init process */
    NULL,                                  /* init thread */
    NULL,                                  /* exit thread */
    exit_process,                          /* exit process */
    NULL,                                  /* exit master */
    NGX_MODULE_V1_PADDING
};

/* clang-format on */


static ngx_int_t
add_variables(ngx_conf_t *cf)
{
    ngx_http_variable_t *wanted, *added;

    for (wanted = variables; wanted->name.len; wanted++) {
        added = ngx_http_add_variable(cf, &wanted->name, wanted->flags);
        if (added == NULL) {
            return NGX_ERROR;
        }

        added->get_handler = wanted->get_handler;
        added->data = wanted->data;
    }

    return NGX_OK;
}


static ngx_int_t
get_variable(ngx_http_request_t *r, ngx_http_variable_value_t *v,
             uintptr_t data)
{
    static const char *const sources[NGX_PASTE_SOURCES] = { "", "memory",
                                                            "redis", "postgres",
                                                            "s3" };

    ngx_paste_request_t *pr = ngx_paste_request_of(r);
    ngx_str_t            value;

    /* These may go into a header, and no 404 tells what is there. */

    if (pr == NULL || pr->lookup.item.kind == 0
        || pr->task.error.status == NGX_HTTP_NOT_FOUND)
    {
        value = paste_str("");

    } else if (data == VARIABLE_ID) {
        value = paste_key_id(pr->lookup.item.key);

    } else if (data == VARIABLE_KIND) {
        value = pr->lookup.item.kind == PASTE_LINK ? paste_str("link")
                                                   : paste_str("paste");

    } else {
        value = paste_cstr(sources[pr->lookup.source]);
    }

    *v = (ngx_http_variable_value_t){ .len = value.len,
                                      .data = value.data,
                                      .valid = 1,
                                      .no_cacheable = 1,
                                      .not_found = value.len == 0 };

    return NGX_OK;
}


static void *
create_main_conf(ngx_conf_t *cf)
{
    ngx_paste_main_conf_t *pmcf;

    pmcf = ngx_palloc(cf->pool, sizeof(ngx_paste_main_conf_t));

    if (pmcf == NULL
        || ngx_array_init(&pmcf->stores, cf->pool, 1, sizeof(void *)) != NGX_OK)
    {
        return NULL;
    }

    return pmcf;
}


static char *
init_main_conf(ngx_conf_t *cf, void *conf)
{
    ngx_paste_main_conf_t *pmcf = conf;
    ngx_paste_store_t    **stores = pmcf->stores.elts;
    ngx_uint_t             i;

    for (i = 0; i < pmcf->stores.nelts; i++) {

        if (stores[i]->postgres == NULL) {
            ngx_log_error(NGX_LOG_EMERG, cf->log, 0,
                          "unknown paste_store \"%V\" in %V", &stores[i]->name,
                          &stores[i]->named_in);
            return NGX_CONF_ERROR;
        }

        if (ngx_paste_store_prepare(cf, stores[i], &ngx_http_paste_module)
            != NGX_OK) {
            return NGX_CONF_ERROR;
        }
    }

    return NGX_CONF_OK;
}


static ngx_int_t
add_handlers(ngx_conf_t *cf)
{
    ngx_http_core_main_conf_t *cmcf;
    ngx_http_handler_pt       *handler;

    /* Unconfigured, the module is on no request's path. */

    if (stores_of(cf->cycle).nelts == 0) {
        return NGX_OK;
    }

    cmcf = ngx_http_conf_get_module_main_conf(cf, ngx_http_core_module);

    handler = ngx_array_push(&cmcf->phases[NGX_HTTP_PRECONTENT_PHASE].handlers);
    if (handler == NULL) {
        return NGX_ERROR;
    }

    *handler = ngx_paste_request_handler;

    ngx_paste_routes_init();
    ngx_paste_response_init();

    return NGX_OK;
}


static ngx_int_t
init_module(ngx_cycle_t *cycle)
{
    return stores_of(cycle).nelts ? ngx_paste_views_init(cycle) : NGX_OK;
}


/* A configuration need not have an http block. */

static ngx_array_t
stores_of(ngx_cycle_t *cycle)
{
    ngx_paste_main_conf_t *pmcf;

    pmcf = ngx_http_cycle_get_module_main_conf(cycle, ngx_http_paste_module);

    return pmcf ? pmcf->stores : (ngx_array_t){ 0 };
}


/* None in the cache manager and loader, which have these hooks run too. */

static ngx_array_t
stores_of_worker(ngx_cycle_t *cycle)
{
    return ngx_process == NGX_PROCESS_WORKER
                   || ngx_process == NGX_PROCESS_SINGLE
               ? stores_of(cycle)
               : (ngx_array_t){ 0 };
}


static ngx_int_t
init_process(ngx_cycle_t *cycle)
{
    ngx_array_t         stores = stores_of_worker(cycle);
    ngx_paste_store_t **store = stores.elts;
    ngx_uint_t          i;

    for (i = 0; i < stores.nelts; i++) {
        if (ngx_paste_store_start(cycle, store[i]) != NGX_OK) {
            return NGX_ERROR;
        }
    }

    return NGX_OK;
}


static void
exit_process(ngx_cycle_t *cycle)
{
    ngx_array_t         stores = stores_of_worker(cycle);
    ngx_paste_store_t **store = stores.elts;
    ngx_uint_t          i;

    for (i = 0; i < stores.nelts; i++) {
        ngx_paste_store_stop(store[i]);
    }
}
