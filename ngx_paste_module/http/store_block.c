/*
 * The directives inside paste_store.
 */

#include "http/store_block.h"
#include "net/setting.h"
#include "service/purge.h"
#include "service/scan.h"
#include "service/snowflake.h"
#include "store/memory.h"
#include "store/s3.h"


#define DEFAULT_CACHE     (32 * 1024L * 1024)
#define DEFAULT_CACHE_TTL 3600000
#define DEFAULT_SWEEP     60000
#define SAFE_KEY_LEN      16


typedef struct {
    ngx_paste_store_t *store;
    ngx_uint_t         seen; /* a bit for each of the directives */
} block_t;


static char *directive(ngx_conf_t *cf, ngx_command_t *dummy, void *conf);
static char *postgres(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
static char *replica(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
static char *redis(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
static char *cache(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
static char *interval(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
static char *s3(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
static char *admin_key_file(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
static char *purge(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);
static char *scan(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);


/* Where a directive is allowed is not in question, so its bit is reused. */
#define REPEATABLE NGX_ANY_CONF

#define field(name) offsetof(ngx_paste_store_t, name)

static ngx_command_t directives[] = {
    { ngx_string("postgres"), NGX_CONF_TAKE1, postgres },
    { ngx_string("postgres_replica"), NGX_CONF_TAKE1 | REPEATABLE, replica },
    { ngx_string("redis"), NGX_CONF_1MORE, redis,
      .post = ngx_paste_redis_single },
    { ngx_string("redis_sentinel"), NGX_CONF_2MORE, redis,
      .post = ngx_paste_redis_sentinel },
    { ngx_string("redis_cluster"), NGX_CONF_1MORE, redis,
      .post = ngx_paste_redis_cluster },
    { ngx_string("cache"), NGX_CONF_TAKE1, cache },
    { ngx_string("cache_ttl"), NGX_CONF_TAKE1, interval, 0, field(cache_ttl) },
    { ngx_string("s3"), NGX_CONF_1MORE, s3 },
    { ngx_string("admin_key_file"), NGX_CONF_TAKE1, admin_key_file },
    { ngx_string("purge"), NGX_CONF_1MORE | REPEATABLE, purge },
    { ngx_string("scan"), NGX_CONF_1MORE, scan },
    { ngx_string("sweep"), NGX_CONF_TAKE1, interval, 0, field(sweep), "off" },
    { ngx_string("migrate"), NGX_CONF_TAKE1, ngx_conf_set_flag_slot, 0,
      field(migrate) },
    { ngx_string("ids"), NGX_CONF_TAKE12, ngx_paste_ids },
    { ngx_string("include"), NGX_CONF_TAKE1 | REPEATABLE, ngx_conf_include },
};


#define argument(cf, n) (((ngx_str_t *) (cf)->args->elts)[n])
#define made(thing)     ((thing) ? NGX_CONF_OK : NGX_CONF_ERROR)


ngx_paste_store_t *
ngx_paste_store_named(ngx_conf_t *cf, ngx_str_t name)
{
    ngx_uint_t             i;
    ngx_paste_main_conf_t *pmcf;
    ngx_paste_store_t     *store, **stores;
    paste_pool_t           pool = ngx_paste_model_pool(cf->pool);

    pmcf = ngx_http_conf_get_module_main_conf(cf, ngx_http_paste_module);
    stores = pmcf->stores.elts;

    for (i = 0; i < pmcf->stores.nelts; i++) {
        if (paste_str_equal(stores[i]->name, name)) {
            return stores[i];
        }
    }

    store = ngx_pcalloc(cf->pool, sizeof(ngx_paste_store_t));
    stores = ngx_array_push(&pmcf->stores);

    if (store == NULL || stores == NULL
        || ngx_array_init(&store->replicas, cf->pool, 1, sizeof(void *))
               != NGX_OK)
    {
        return NULL;
    }

    store->name = name;
    store->named_in =
        paste_cstr(paste_format(&pool, "%s:%zu", cf->conf_file->file.name.data,
                                (size_t) cf->conf_file->line));

    store->cache_size = DEFAULT_CACHE;
    store->cache_ttl = DEFAULT_CACHE_TTL;
    store->sweep = DEFAULT_SWEEP;
    store->migrate = NGX_CONF_UNSET;

    *stores = store;

    return store;
}


char *
ngx_paste_store_block(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    char      *rv;
    ngx_conf_t inner = *cf;
    block_t    block = { ngx_paste_store_named(cf, argument(cf, 1)) };

    if (block.store == NULL) {
        return NGX_CONF_ERROR;
    }

    if (!ngx_paste_is_name(block.store->name)
        || paste_str_is(block.store->name, "off"))
    {
        return "takes a name of " NGX_PASTE_NAME_RULE ", other than \"off\"";
    }

    if (block.store->postgres != NULL) {
        return "is duplicate";
    }

    inner.handler = directive;
    inner.handler_conf = (void *) &block;

    rv = ngx_conf_parse(&inner, NULL);
    if (rv != NGX_CONF_OK) {
        return rv;
    }

    if (block.store->postgres == NULL) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "paste_store \"%V\" has no \"postgres\"",
                           &block.store->name);
        return NGX_CONF_ERROR;
    }

    ngx_conf_init_value(block.store->migrate, 1);

    return NGX_CONF_OK;
}


static ngx_flag_t
takes(const ngx_command_t *cmd, ngx_uint_t count)
{
    return (count < NGX_CONF_MAX_ARGS
            && (cmd->type & (NGX_CONF_NOARGS << count)))
           || ((cmd->type & NGX_CONF_1MORE) && count >= 1)
           || ((cmd->type & NGX_CONF_2MORE) && count >= 2);
}


static char *
directive(ngx_conf_t *cf, ngx_command_t *dummy, void *conf)
{
    block_t       *block = conf;
    ngx_command_t *cmd;
    ngx_uint_t     i;
    char          *rv = "is not allowed in \"paste_store\"";

    for (i = 0; i < paste_countof(directives); i++) {
        cmd = &directives[i];

        if (!paste_str_equal(cmd->name, argument(cf, 0))) {
            continue;
        }

        if (!takes(cmd, cf->args->nelts - 1)) {
            rv = "has an invalid number of arguments";

        } else if ((block->seen >> i & 1) && !(cmd->type & REPEATABLE)) {
            rv = "is duplicate";

        } else {
            block->seen |= (ngx_uint_t) 1 << i;
            rv = cmd->set(cf, cmd, block->store);
        }

        break;
    }

    if (rv != NGX_CONF_OK && rv != NGX_CONF_ERROR) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "\"%V\" directive %s",
                           &argument(cf, 0), rv);
        return NGX_CONF_ERROR;
    }

    return rv;
}


static char *
postgres(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_store_t *store = conf;

    store->conninfo = argument(cf, 1);
    store->postgres = ngx_paste_pg_create(cf, store->conninfo, 1);

    return made(store->postgres);
}


static char *
replica(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_store_t *store = conf;
    ngx_paste_pg_t   **pg = ngx_array_push(&store->replicas);

    if (pg == NULL) {
        return NGX_CONF_ERROR;
    }

    *pg = ngx_paste_pg_create(cf, argument(cf, 1), 0);

    return made(*pg);
}


static char *
redis(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_store_t *store = conf;
    ngx_paste_redis_t *(*create)(ngx_conf_t * cf) = cmd->post;

    if (store->redis != NULL) {
        return "cannot be combined with another Redis";
    }

    store->redis = create(cf);

    return made(store->redis);
}


static char *
cache(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_store_t *store = conf;
    ssize_t            size = ngx_parse_size(&argument(cf, 1));

    if (paste_str_is(argument(cf, 1), "off")) {
        size = 0;

    } else if (size < NGX_PASTE_MEMORY_MIN) {
        return "takes \"off\", or a size of at least 64k";
    }

    store->cache_size = size;

    return NGX_CONF_OK;
}


/* cmd->post is the word for zero, if there is one. */

static char *
interval(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_int_t ms = ngx_parse_time(&argument(cf, 1), 0);

    if (cmd->post != NULL && paste_str_is(argument(cf, 1), cmd->post)) {
        ms = 0;

    } else if (ms <= 0) {
        return "takes a time above zero, such as 60s";
    }

    *(ngx_msec_t *) ((char *) conf + cmd->offset) = ms;

    return NGX_CONF_OK;
}


static char *
s3(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_store_t *store = conf;

    store->s3 = ngx_paste_s3_create(cf);

    return made(store->s3);
}


static char *
admin_key_file(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_store_t *store = conf;
    ngx_str_t          key;

    if (ngx_paste_setting_line(cf, argument(cf, 1), &key) != NGX_OK) {
        return NGX_CONF_ERROR;
    }

    if (key.len < SAFE_KEY_LEN) {
        ngx_conf_log_error(NGX_LOG_WARN, cf, 0,
                           "an admin key of under %d characters can be guessed",
                           SAFE_KEY_LEN);
    }

    paste_token_hash(key, store->admin_key_hash);
    store->has_admin_key = 1;

    ngx_explicit_memzero(key.data, key.len);

    return NGX_CONF_OK;
}


static char *
purge(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_store_t *store = conf;

    store->purge = ngx_paste_purge_create(cf, store->purge);

    return made(store->purge);
}


static char *
scan(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_store_t *store = conf;

    store->scan = ngx_paste_scan_create(cf);

    return made(store->scan);
}
