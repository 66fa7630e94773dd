/*
 * Matching.  Routes are grouped into sections by the first segment of their
 * path, so a read, whose first segment names no section, tries only the few
 * routes that start with a parameter.
 */

#include "http/request.h"
#include "store/stats.h"


#define MAX_ROUTES NGX_PASTE_NO_ROUTE


typedef struct {
    ngx_str_t  name;
    ngx_uint_t first;
    ngx_uint_t end;
} section_t;


static ngx_str_t first_segment(ngx_str_t path);
static void      add_section(ngx_str_t name);
static void      try_section(ngx_paste_request_t *pr, const section_t *section);
static ngx_flag_t is_offered(const ngx_paste_route_t    *route,
                             const ngx_paste_loc_conf_t *conf);
static ngx_int_t  match_path(const char *pattern, ngx_str_t path,
                             ngx_str_t *params);


extern const ngx_paste_route_t ngx_paste_read_routes[];
extern const ngx_paste_route_t ngx_paste_health_routes[];
extern const ngx_paste_route_t ngx_paste_api_routes[];
extern const ngx_paste_route_t ngx_paste_listing_routes[];
extern const ngx_paste_route_t ngx_paste_edit_routes[];
extern const ngx_paste_route_t ngx_paste_account_routes[];
extern const ngx_paste_route_t ngx_paste_moderation_routes[];
extern const ngx_paste_route_t ngx_paste_social_routes[];
extern const ngx_paste_route_t ngx_paste_openapi_routes[];
extern const ngx_paste_route_t ngx_paste_terminal_routes[];
extern const ngx_paste_route_t ngx_paste_hastebin_routes[];
extern const ngx_paste_route_t ngx_paste_sharex_routes[];
extern const ngx_paste_route_t ngx_paste_yourls_routes[];
extern const ngx_paste_route_t ngx_paste_ui_routes[];
extern const ngx_paste_route_t ngx_paste_asset_routes[];
extern const ngx_paste_route_t ngx_paste_qr_routes[];
extern const ngx_paste_route_t ngx_paste_transfer_routes[];


static const ngx_paste_route_t *const tables[] = {
    ngx_paste_read_routes,       ngx_paste_health_routes,
    ngx_paste_api_routes,        ngx_paste_listing_routes,
    ngx_paste_edit_routes,       ngx_paste_account_routes,
    ngx_paste_moderation_routes, ngx_paste_social_routes,
    ngx_paste_openapi_routes,    ngx_paste_terminal_routes,
    ngx_paste_hastebin_routes,   ngx_paste_sharex_routes,
    ngx_paste_yourls_routes,     ngx_paste_ui_routes,
    ngx_paste_asset_routes,      ngx_paste_qr_routes,
    ngx_paste_transfer_routes,
};

const paste_field_t ngx_paste_no_fields[] = { { 0 } };

static const ngx_paste_route_t *routes[MAX_ROUTES];
static ngx_uint_t               nroutes;

/* The first is for paths that start with a parameter. */
static section_t  sections[MAX_ROUTES];
static ngx_uint_t nsections;


#define section_name(route)                                                    \
    ((route)->path[0] == '{' ? paste_str("{")                                  \
                             : first_segment(paste_cstr((route)->path)))


void
ngx_paste_routes_init(void)
{
    ngx_uint_t               i;
    const ngx_paste_route_t *route;

    add_section(paste_str("{"));

    for (i = 0; i < paste_countof(tables); i++) {
        for (route = tables[i]; route->path != NULL; route++) {
            add_section(section_name(route));
        }
    }
}


static void
add_section(ngx_str_t name)
{
    ngx_uint_t               i, first = nroutes;
    const ngx_paste_route_t *route;

    for (i = 0; i < nsections; i++) {
        if (paste_str_equal(sections[i].name, name)) {
            return;
        }
    }

    for (i = 0; i < paste_countof(tables); i++) {
        for (route = tables[i]; route->path != NULL; route++) {
            if (paste_str_equal(section_name(route), name)
                && nroutes < MAX_ROUTES) {
                routes[nroutes++] = route;
            }
        }
    }

    sections[nsections++] = (section_t){ name, first, nroutes };
}


static ngx_str_t
first_segment(ngx_str_t path)
{
    return paste_str_split(&path, '/');
}


const ngx_paste_route_t *
ngx_paste_route_at(ngx_uint_t index)
{
    return index < nroutes ? routes[index] : NULL;
}


const char *
ngx_paste_method_name(ngx_uint_t method)
{
    switch (method) {
    case NGX_HTTP_GET:
        return "GET";
    case NGX_HTTP_HEAD:
        return "HEAD";
    case NGX_HTTP_POST:
        return "POST";
    case NGX_HTTP_PUT:
        return "PUT";
    case NGX_HTTP_PATCH:
        return "PATCH";
    default:
        return "DELETE";
    }
}


bool
ngx_paste_route_is_reserved(paste_str_t slug)
{
    ngx_uint_t i;

    for (i = 1; i < nsections; i++) {
        if (sections[i].name.len == slug.len
            && ngx_strncasecmp(sections[i].name.data, slug.data, slug.len) == 0)
        {
            return true;
        }
    }

    return false;
}


ngx_int_t
ngx_paste_route_match(ngx_paste_request_t *pr)
{
    ngx_str_t        name = first_segment(pr->path);
    ngx_uint_t       i;
    const section_t *section = &sections[0];

    /* Beside another site, every name but a link's is the site's. */

    for (i = 1; i < nsections && !pr->conf->fallthrough; i++) {
        if (paste_str_equal(sections[i].name, name)) {
            section = &sections[i];
            break;
        }
    }

    try_section(pr, section);

    /* A file that is PUT may have any name, or none. */

    if (pr->route == NULL && pr->r->method == NGX_HTTP_PUT
        && name.len == pr->path.len)
    {
        try_section(pr, &sections[0]);
    }

    pr->dialect = (pr->route ? pr->route : routes[section->first])->dialect;

    if (pr->dialect == NULL) {
        pr->dialect = &ngx_paste_dialect_json;
    }

    if (pr->route != NULL) {
        return NGX_OK;
    }

    return pr->allowed ? NGX_HTTP_NOT_ALLOWED : NGX_HTTP_NOT_FOUND;
}


static void
try_section(ngx_paste_request_t *pr, const section_t *section)
{
    ngx_int_t                literal, best = -1;
    ngx_uint_t               i, methods;
    ngx_str_t                params[NGX_PASTE_ROUTE_PARAMS] = { 0 };
    const ngx_paste_route_t *route;

    for (i = section->first; i < section->end; i++) {
        route = routes[i];
        methods = route->method == NGX_HTTP_GET ? NGX_HTTP_GET | NGX_HTTP_HEAD
                                                : route->method;

        if ((pr->route != NULL && !(methods & pr->r->method))
            || !is_offered(route, pr->conf))
        {
            continue;
        }

        literal = match_path(route->path, pr->path, params);

        if (literal == NGX_DECLINED) {
            continue;
        }

        pr->allowed |= methods;

        if ((methods & pr->r->method) && literal > best) {
            best = literal;

            pr->route = route;
            pr->route_index = i;
            ngx_memcpy(pr->params, params, sizeof(params));
        }
    }
}


static ngx_flag_t
is_offered(const ngx_paste_route_t *route, const ngx_paste_loc_conf_t *conf)
{
    return (route->group & conf->groups)
           && (conf->social || !(route->flags & NGX_PASTE_SOCIAL));
}


/* How many of the path's bytes the pattern spells out; or NGX_DECLINED. */

static ngx_int_t
match_path(const char *pattern, ngx_str_t path, ngx_str_t *params)
{
    u_char   *p = path.data, *end = path.data + path.len, *slash;
    ngx_int_t literal = 0;

    while (*pattern != '\0') {

        if (*pattern != '{') {
            if (p == end || *p++ != (u_char) *pattern++) {
                return NGX_DECLINED;
            }

            literal++;
            continue;
        }

        while (*pattern++ != '}') { /* void */
        }

        if (pattern[-2] == '.') {
            *params = paste_bytes(p, end - p);
            return literal;
        }

        slash = ngx_strlchr(p, end, '/');
        *params = paste_bytes(p, (slash ? slash : end) - p);

        if (params->len == 0) {
            return NGX_DECLINED;
        }

        p += params++->len;
    }

    return p == end ? literal : NGX_DECLINED;
}
