/*
 * Parsing a location's settings, their defaults, and how they are inherited.
 */

#include "http/directives.h"
#include "http/status.h"
#include "http/store_block.h"
#include "model/clock.h"
#include "model/target.h"
#include "net/setting.h"
#include "service/purge.h"


#define MB        (1024 * 1024L)
#define DAY_MS    86400000LL
#define MINUTE_US 60e6
#define DAY_US    86400e6
#define MAX_SIZE  (512 * MB)
#define MAX_COUNT 1000000000


static char     *invalid(ngx_conf_t *cf, ngx_str_t value, const char *wanted);
static char     *set_limit(ngx_conf_t *cf, ngx_paste_limit_t **slot,
                           ngx_paste_limit_t limit);
static ngx_str_t with_slash(ngx_pool_t *pool, ngx_str_t path);
static void      take_over(ngx_http_core_loc_conf_t *clcf, ngx_str_t mount);


static ngx_paste_limit_t default_rate = { MINUTE_US / 30, 60 };
static ngx_paste_limit_t default_quota = { DAY_US / (100 * MB), 100 * MB };


char *
ngx_paste_set_store(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_loc_conf_t     *plcf = conf;
    ngx_str_t                *value = cf->args->elts;
    ngx_http_core_loc_conf_t *clcf;

    if (plcf->store != NGX_CONF_UNSET_PTR) {
        return "is duplicate";
    }

    if (paste_str_is(value[1], "off")) {
        plcf->store = NULL;
        return NGX_CONF_OK;
    }

    if (plcf->status != NULL) {
        return "cannot share a location with \"paste_status\"";
    }

    clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

#if (NGX_PCRE)
    if (clcf->regex != NULL) {
        return "needs a prefix location, such as \"^~ /s/\", not a regex";
    }
#endif

    if (clcf->named || clcf->exact_match) {
        return "needs a prefix location, such as \"^~ /s/\"";
    }

    plcf->mount = with_slash(cf->pool, clcf->name);
    plcf->store = ngx_paste_store_named(cf, value[1]);

    return plcf->mount.data && plcf->store ? NGX_CONF_OK : NGX_CONF_ERROR;
}


static ngx_str_t
with_slash(ngx_pool_t *pool, ngx_str_t path)
{
    path = ngx_paste_copy(pool, path);

    if (path.data != NULL && (path.len == 0 || path.data[path.len - 1] != '/'))
    {
        path.data[path.len++] = '/';
    }

    return path;
}


char *
ngx_paste_set_status(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_loc_conf_t     *plcf = conf;
    ngx_str_t                *value = cf->args->elts;
    ngx_http_core_loc_conf_t *clcf;

    if (plcf->status != NULL) {
        return "is duplicate";
    }

    if (plcf->store != NGX_CONF_UNSET_PTR && plcf->store != NULL) {
        return "cannot share a location with \"paste\"";
    }

    clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);
    clcf->handler = ngx_paste_status_handler;

    plcf->status = ngx_paste_store_named(cf, value[1]);

    return plcf->status ? NGX_CONF_OK : NGX_CONF_ERROR;
}


char *
ngx_paste_set_site(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_str_t *value = cf->args->elts;

    return ngx_paste_is_name(value[1])
               ? ngx_conf_set_str_slot(cf, cmd, conf)
               : invalid(cf, value[1], NGX_PASTE_NAME_RULE);
}


char *
ngx_paste_set_base_url(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_loc_conf_t *plcf = conf;
    ngx_str_t            *value = cf->args->elts;
    paste_pool_t          pool = ngx_paste_model_pool(cf->pool);
    paste_target_t        base;
    paste_error_t         error;

    if (plcf->base_url.data != NULL) {
        return "is duplicate";
    }

    if (ngx_strncmp(value[1].data, "http", 4) != 0
        || ngx_strstr(value[1].data, "://") == NULL
        || strpbrk((char *) value[1].data, "?#$") != NULL
        || !paste_target_check(&pool, value[1], paste_str("http https"), &base,
                               &error))
    {
        return invalid(cf, value[1],
                       "an http or https URL without a query or variables");
    }

    plcf->base_url = with_slash(cf->pool, base.url);

    return plcf->base_url.data ? NGX_CONF_OK : NGX_CONF_ERROR;
}


char *
ngx_paste_set_rate(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_loc_conf_t *plcf = conf;
    ngx_str_t            *value = cf->args->elts, unit = value[1], burst;
    ngx_paste_limit_t     limit = default_rate;
    ngx_str_t             number = paste_str_split(&unit, 'r');
    ngx_int_t             n = ngx_atoi(number.data, number.len);
    double                period;

    if (paste_str_is(value[1], "off") && cf->args->nelts == 2) {
        return set_limit(cf, &plcf->rate, (ngx_paste_limit_t){ 0 });
    }

    period = paste_str_is(unit, "/s")   ? MINUTE_US / 60
             : paste_str_is(unit, "/m") ? MINUTE_US
             : paste_str_is(unit, "/h") ? MINUTE_US * 60
                                        : 0;

    if (n <= 0 || n > MAX_COUNT || period == 0) {
        return invalid(cf, value[1],
                       "\"off\", or a rate such as 30r/m or 5r/s");
    }

    limit.interval = period / (double) n;

    /* As with the default, twice what the period allows. */
    limit.burst = 2 * (uint64_t) n;

    if (cf->args->nelts == 3) {
        n = ngx_paste_setting_is(value[2], "burst=", &burst)
                ? ngx_atoi(burst.data, burst.len)
                : NGX_ERROR;

        if (n <= 0 || n > MAX_COUNT) {
            return invalid(cf, value[2], "burst=N, from 1 to 1000000000");
        }

        limit.burst = n;
    }

    return set_limit(cf, &plcf->rate, limit);
}


char *
ngx_paste_set_quota(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_loc_conf_t *plcf = conf;
    ngx_str_t            *value = cf->args->elts;
    off_t                 size = ngx_parse_offset(&value[1]);

    if (paste_str_is(value[1], "off")) {
        return set_limit(cf, &plcf->quota, (ngx_paste_limit_t){ 0 });
    }

    if (size <= 0) {
        return invalid(cf, value[1], "\"off\", or a size such as 100m");
    }

    return set_limit(cf, &plcf->quota,
                     (ngx_paste_limit_t){ DAY_US / (double) size, size });
}


/* A limit of zeros is "off". */

static char *
set_limit(ngx_conf_t *cf, ngx_paste_limit_t **slot, ngx_paste_limit_t limit)
{
    if (*slot != NGX_CONF_UNSET_PTR) {
        return "is duplicate";
    }

    *slot = NULL;

    if (limit.burst != 0) {
        *slot = ngx_palloc(cf->pool, sizeof(ngx_paste_limit_t));
        if (*slot == NULL) {
            return NGX_CONF_ERROR;
        }

        **slot = limit;
    }

    return NGX_CONF_OK;
}


char *
ngx_paste_set_expiry(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_expiry_t *expiry = ((ngx_paste_loc_conf_t *) conf)->expiry;
    ngx_str_t          *value = cf->args->elts, text;
    ngx_uint_t          i;
    int64_t            *slot;
    paste_error_t       error;

    for (i = 1; i < cf->args->nelts; i++) {
        slot = ngx_paste_setting_is(value[i], "links=", &text) ? &expiry->links
               : ngx_paste_setting_is(value[i], "pastes=", &text)
                   ? &expiry->pastes
               : ngx_paste_setting_is(value[i], "max=", &text) ? &expiry->max
                                                               : NULL;

        if (slot != NULL && *slot != NGX_CONF_UNSET) {
            return "is duplicate";
        }

        /* As nginx spells times ("1M" is a month), or else as the API does. */

        if (slot != NULL && ngx_parse_time(&text, 1) > 0
            && ngx_parse_time(&text, 1) <= PASTE_DURATION_MAX / 1000)
        {
            *slot = ngx_parse_time(&text, 1) * 1000LL;

        } else if (slot == NULL || !paste_duration_parse(text, slot, &error)) {
            return invalid(cf, value[i],
                           "links=, pastes= or max=, with a time or \"never\"");
        }
    }

    return NGX_CONF_OK;
}


char *
ngx_paste_set_id_length(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_loc_conf_t *plcf = conf;
    ngx_str_t            *value = cf->args->elts, text;
    ngx_uint_t            i, *slot;
    ngx_int_t             length;

    for (i = 1; i < cf->args->nelts; i++) {
        slot = ngx_paste_setting_is(value[i], "links=", &text)
                   ? &plcf->link_length
               : ngx_paste_setting_is(value[i], "pastes=", &text)
                   ? &plcf->paste_length
                   : NULL;

        length = slot ? ngx_atoi(text.data, text.len) : NGX_ERROR;

        if (length < 1 || length > PASTE_ID_MAX) {
            return invalid(cf, value[i], "links= or pastes=, with 1 to 22");
        }

        if (*slot != NGX_CONF_UNSET_UINT) {
            return "is duplicate";
        }

        *slot = length;
    }

    return NGX_CONF_OK;
}


char *
ngx_paste_set_edge_ttl(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_str_t *value = cf->args->elts;

    if (paste_str_is(value[1], "off")) {
        value[1] = paste_str("0");
    }

    return ngx_conf_set_sec_slot(cf, cmd, conf);
}


char *
ngx_paste_set_schemes(ngx_conf_t *cf, ngx_command_t *cmd, void *conf)
{
    ngx_paste_loc_conf_t *plcf = conf;
    ngx_str_t            *value = cf->args->elts;
    paste_pool_t          pool = ngx_paste_model_pool(cf->pool);
    const char           *list = "";
    ngx_uint_t            i;

    if (plcf->schemes.data != NULL) {
        return "is duplicate";
    }

    for (i = 1; i < cf->args->nelts; i++) {
        ngx_strlow(value[i].data, value[i].data, value[i].len);

        if (!paste_target_scheme_is_safe(value[i])) {
            return invalid(
                cf, value[i],
                "a scheme's name; javascript, data and file never are allowed");
        }

        list = paste_format(&pool, "%s%s%s", list, *list ? " " : "",
                            value[i].data);
    }

    plcf->schemes = paste_cstr(list);

    return NGX_CONF_OK;
}


char *
ngx_paste_check_max_size(ngx_conf_t *cf, void *post, void *data)
{
    size_t size = *(size_t *) data;

    return size > 0 && size <= MAX_SIZE ? NGX_CONF_OK
                                        : "takes a size from 1 to 512m";
}


static char *
invalid(ngx_conf_t *cf, ngx_str_t value, const char *wanted)
{
    ngx_conf_log_error(
        NGX_LOG_EMERG, cf, 0,
        "invalid value \"%V\" in \"%V\" directive, it must be %s", &value,
        cf->args->elts, wanted);

    return NGX_CONF_ERROR;
}


void *
ngx_paste_create_loc_conf(ngx_conf_t *cf)
{
    ngx_paste_loc_conf_t *conf;
    ngx_paste_expiry_t   *expiry;

    conf = ngx_palloc(cf->pool, sizeof(ngx_paste_loc_conf_t));
    expiry = ngx_palloc(cf->pool, sizeof(ngx_paste_expiry_t));

    if (conf == NULL || expiry == NULL) {
        return NULL;
    }

    *expiry =
        (ngx_paste_expiry_t){ NGX_CONF_UNSET, NGX_CONF_UNSET, NGX_CONF_UNSET };

    *conf = (ngx_paste_loc_conf_t){
        .store = NGX_CONF_UNSET_PTR,
        .fallthrough = NGX_CONF_UNSET,
        .anyone_creates = NGX_CONF_UNSET_UINT,
        .signup = NGX_CONF_UNSET,
        .user = NGX_CONF_UNSET_PTR,
        .admin = NGX_CONF_UNSET_PTR,
        .rate = NGX_CONF_UNSET_PTR,
        .quota = NGX_CONF_UNSET_PTR,
        .max_size = NGX_CONF_UNSET_SIZE,
        .expiry = expiry,
        .link_length = NGX_CONF_UNSET_UINT,
        .paste_length = NGX_CONF_UNSET_UINT,
        .edge_ttl = NGX_CONF_UNSET,
        .redirect = NGX_CONF_UNSET_UINT,
        .visits = NGX_CONF_UNSET,
        .country = NGX_CONF_UNSET_PTR,
        .social = NGX_CONF_UNSET,
    };

    return conf;
}


char *
ngx_paste_merge_loc_conf(ngx_conf_t *cf, void *parent, void *child)
{
    ngx_paste_loc_conf_t     *prev = parent, *conf = child;
    ngx_http_core_loc_conf_t *clcf;

    clcf = ngx_http_conf_get_module_loc_conf(cf, ngx_http_core_module);

    /* "if" and "limit_except" make locations that have no name. */

    if (clcf->noname && prev->status != NULL) {
        conf->status = prev->status;
        clcf->handler = ngx_paste_status_handler;
    }

    if (conf->status != NULL) {
        conf->store = NULL;

    } else if (conf->store == NGX_CONF_UNSET_PTR) {
        conf->mount = prev->mount;
        ngx_conf_merge_ptr_value(conf->store, prev->store, NULL);
    }

    ngx_conf_merge_str_value(conf->site, prev->site, "default");
    ngx_conf_merge_str_value(conf->base_url, prev->base_url, "");
    ngx_conf_merge_bitmask_value(conf->groups, prev->groups,
                                 NGX_PASTE_GROUP_ALL);
    ngx_conf_merge_value(conf->fallthrough, prev->fallthrough, 0);

    ngx_conf_merge_uint_value(conf->anyone_creates, prev->anyone_creates, 0);
    ngx_conf_merge_value(conf->signup, prev->signup, 0);
    ngx_conf_merge_ptr_value(conf->user, prev->user, NULL);
    ngx_conf_merge_ptr_value(conf->admin, prev->admin, NULL);
    ngx_conf_merge_ptr_value(conf->rate, prev->rate, &default_rate);
    ngx_conf_merge_ptr_value(conf->quota, prev->quota, &default_quota);

    ngx_conf_merge_size_value(conf->max_size, prev->max_size, 10 * MB);
    ngx_conf_merge_value(conf->expiry->links, prev->expiry->links,
                         5 * 365 * DAY_MS);
    ngx_conf_merge_value(conf->expiry->pastes, prev->expiry->pastes,
                         180 * DAY_MS);
    ngx_conf_merge_value(conf->expiry->max, prev->expiry->max, PASTE_NEVER);
    ngx_conf_merge_uint_value(conf->link_length, prev->link_length, 8);
    ngx_conf_merge_uint_value(conf->paste_length, prev->paste_length, 10);
    ngx_conf_merge_str_value(conf->schemes, prev->schemes, "http https");

    ngx_conf_merge_sec_value(conf->edge_ttl, prev->edge_ttl, 0);
    ngx_conf_merge_uint_value(conf->redirect, prev->redirect, 302);
    ngx_conf_merge_value(conf->visits, prev->visits, 1);
    ngx_conf_merge_ptr_value(conf->country, prev->country, NULL);
    ngx_conf_merge_value(conf->social, prev->social, 0);

    if (conf->store == NULL) {
        return NGX_CONF_OK;
    }

    conf->store->social |= conf->social;

    if (!conf->fallthrough) {
        take_over(clcf, conf->mount);
    }

    return ngx_paste_purge_site(cf, conf->store, conf->site, conf->base_url)
                   == NGX_OK
               ? NGX_CONF_OK
               : NGX_CONF_ERROR;
}


/*
 * Changes nginx's own settings for a location that is all ours.  They have been
 * merged everywhere by now, so a nested "paste off" does not inherit these.
 */

static void
take_over(ngx_http_core_loc_conf_t *clcf, ngx_str_t mount)
{
    /* Each route has a limit of its own. */
    clcf->client_max_body_size = 0;

    /* "/s" to "/s/", whatever scheme and port a proxy in front has. */

    if (paste_str_equal(clcf->name, mount)) {
        clcf->auto_redirect = 1;
        clcf->absolute_redirect = 0;
    }
}
