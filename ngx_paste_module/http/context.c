/*
 * What handlers ask of their request: its headers, and the URLs that it sees.
 */

#include "http/request.h"


static ngx_str_t host_of(ngx_http_request_t *r);
static ngx_str_t join(ngx_pool_t *pool, const ngx_str_t *parts,
                      ngx_uint_t count, ngx_str_t path);
static void      release_json(void *value);


ngx_str_t
ngx_paste_header(ngx_http_request_t *r, ngx_str_t name)
{
    ngx_uint_t       i;
    ngx_list_part_t *part;
    ngx_table_elt_t *header;

    for (part = &r->headers_in.headers.part; part != NULL; part = part->next) {
        header = part->elts;

        for (i = 0; i < part->nelts; i++) {
            if (header[i].key.len == name.len
                && ngx_strncasecmp(header[i].key.data, name.data, name.len)
                       == 0)
            {
                return header[i].value;
            }
        }
    }

    return paste_bytes(NULL, 0);
}


ngx_flag_t
ngx_paste_is_browser(ngx_paste_request_t *pr)
{
    ngx_str_t accept = ngx_paste_header(pr->r, paste_str("accept"));

    return accept.len
           && ngx_strnstr(accept.data, "text/html", accept.len) != NULL;
}


/* What the headers claim reaches only their sender, never a cache. */

ngx_str_t
ngx_paste_base_url(ngx_paste_request_t *pr)
{
    ngx_http_request_t *r = pr->r;
    ngx_str_t           parts[2];

    if (pr->base_url.len == 0) {
        pr->base_url = pr->conf->base_url;
    }

    if (pr->base_url.len == 0) {
        parts[0] =
            r->connection->ssl
                    || paste_str_is(
                        ngx_paste_header(r, paste_str("x-forwarded-proto")),
                        "https")
                ? paste_str("https://")
                : paste_str("http://");
        parts[1] = host_of(r);

        pr->base_url = join(r->pool, parts, 2, pr->conf->mount);
    }

    return pr->base_url;
}


/* The Host header, if it is only a host and a port; else our address. */

static ngx_str_t
host_of(ngx_http_request_t *r)
{
    ngx_str_t         host = r->headers_in.server;
    ngx_connection_t *c = r->connection;
    size_t            i = 0;

    if (r->headers_in.host != NULL) {
        host = r->headers_in.host->value;
    }

    while (i < host.len && host.data[i] < 0x80
           && (isalnum(host.data[i]) || memchr(".-_:[]", host.data[i], 6)))
    {
        i++;
    }

    if (i > 0 && i == host.len) {
        return host;
    }

    host.data = ngx_pnalloc(r->pool, NGX_SOCKADDR_STRLEN);

    if (host.data == NULL
        || ngx_connection_local_sockaddr(c, NULL, 0) != NGX_OK) {
        return paste_str("localhost");
    }

    host.len = ngx_sock_ntop(c->local_sockaddr, c->local_socklen, host.data,
                             NGX_SOCKADDR_STRLEN, 1);

    return host;
}


ngx_str_t
ngx_paste_url(ngx_paste_request_t *pr, const char *prefix, ngx_str_t id)
{
    ngx_str_t parts[] = { ngx_paste_base_url(pr), paste_cstr(prefix) };

    return parts[0].data ? join(pr->r->pool, parts, 2, id) : parts[0];
}


/* The parts as they are, then path percent-encoded. */

static ngx_str_t
join(ngx_pool_t *pool, const ngx_str_t *parts, ngx_uint_t count, ngx_str_t path)
{
    ngx_uint_t i;
    size_t     size = 3 * path.len;
    u_char    *url, *p;

    for (i = 0; i < count; i++) {
        size += parts[i].len;
    }

    url = ngx_pnalloc(pool, size);
    if (url == NULL) {
        return paste_bytes(NULL, 0);
    }

    for (p = url, i = 0; i < count; i++) {
        p = ngx_cpymem(p, parts[i].data, parts[i].len);
    }

    p = (u_char *) ngx_escape_uri(p, path.data, path.len, NGX_ESCAPE_URI);

    return paste_bytes(url, p - url);
}


json_t *
ngx_paste_keep(ngx_paste_request_t *pr, json_t *value)
{
    ngx_pool_cleanup_t *cleanup;

    cleanup = value ? ngx_pool_cleanup_add(pr->r->pool, 0) : NULL;

    if (cleanup == NULL) {
        json_decref(value);
        return NULL;
    }

    cleanup->handler = release_json;
    cleanup->data = value;

    return value;
}


static void
release_json(void *value)
{
    json_decref(value);
}
