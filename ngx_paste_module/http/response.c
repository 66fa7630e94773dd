/*
 * Headers and bodies on their way out.
 */

#include "http/response.h"
#include "model/json.h"
#include "model/tag.h"


static ngx_table_elt_t *push_header(ngx_http_request_t *r, ngx_str_t name,
                                    ngx_str_t value);
static ngx_flag_t       is_shareable(ngx_paste_request_t *pr);
static ngx_int_t        output(ngx_http_request_t *r, ngx_buf_t *b);
static void             writable(ngx_http_request_t *r);
static ngx_int_t        watch_client(ngx_http_request_t *r, ngx_flag_t behind);
static ngx_int_t        header_filter(ngx_http_request_t *r);
static void             drop_lifetimes(ngx_http_request_t *r);


static ngx_http_output_header_filter_pt next_header_filter;


ngx_int_t
ngx_paste_add_header(ngx_paste_request_t *pr, ngx_str_t name, ngx_str_t value)
{
    size_t i;
    u_char control = 0;

    for (i = 0; i < value.len; i++) {
        control |= value.data[i] < ' ';
    }

    if (value.data == NULL || control) {
        return NGX_ERROR;
    }

    return push_header(pr->r, name, value) ? NGX_OK : NGX_ERROR;
}


static ngx_table_elt_t *
push_header(ngx_http_request_t *r, ngx_str_t name, ngx_str_t value)
{
    ngx_table_elt_t *header = ngx_list_push(&r->headers_out.headers);

    if (header != NULL) {
        *header = (ngx_table_elt_t){ .hash = 1, .key = name, .value = value };
    }

    return header;
}


ngx_int_t
ngx_paste_set_gzip(ngx_paste_request_t *pr)
{
    pr->r->headers_out.content_encoding =
        push_header(pr->r, paste_str("Content-Encoding"), paste_str("gzip"));

    return pr->r->headers_out.content_encoding ? NGX_OK : NGX_ERROR;
}


ngx_int_t
ngx_paste_set_etag(ngx_paste_request_t *pr, ngx_str_t etag)
{
    pr->r->headers_out.etag = push_header(pr->r, paste_str("ETag"), etag);

    return pr->r->headers_out.etag ? NGX_OK : NGX_ERROR;
}


ngx_int_t
ngx_paste_cacheable(ngx_paste_request_t *pr)
{
    const paste_item_t *item = &pr->lookup.item;
    int64_t             ttl = pr->conf->edge_ttl;
    ngx_str_t           tag;

    if (item->kind == PASTE_PASTE && item->visibility != PASTE_PUBLIC
        && !push_header(pr->r, paste_str("X-Robots-Tag"), paste_str("noindex")))
    {
        return NGX_ERROR;
    }

    if (paste_item_is_guarded(item)) {
        return NGX_OK;
    }

    /* Caches count in whole seconds, and may keep an answer for one more. */

    if (ttl && item->expires_at) {
        ttl = ngx_min(ttl, (item->expires_at - ngx_paste_now()) / 1000 - 1);
    }

    if (ttl <= 0 || !is_shareable(pr)) {
        pr->cache_control = paste_str("private, no-cache");
        return NGX_OK;
    }

    pr->cache_control = paste_cstr(paste_format(
        &pr->task.memory, "public, max-age=0, s-maxage=%lld", (long long) ttl));

    tag = paste_cache_tag(&pr->task.memory, item->key);

    if (ngx_paste_add_header(pr, paste_str("Surrogate-Key"), tag) != NGX_OK) {
        return NGX_ERROR;
    }

    return ngx_paste_add_header(pr, paste_str("Cache-Tag"), tag);
}


static ngx_flag_t
is_shareable(ngx_paste_request_t *pr)
{
    return (pr->r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD))
           && pr->r->headers_in.authorization == NULL && pr->conf->user == NULL
           && pr->lookup.item.rules.len == 0 && !pr->respelled
           && ngx_paste_header(pr->r, paste_str("x-api-key")).data == NULL;
}


ngx_int_t
ngx_paste_send_header(ngx_paste_request_t *pr, ngx_uint_t status,
                      ngx_str_t type, off_t length)
{
    ngx_int_t           rc;
    ngx_http_request_t *r = pr->r;

    if (ngx_http_discard_request_body(r) != NGX_OK) {
        r->keepalive = 0;
    }

    if (type.len
        && !push_header(r, paste_str("X-Content-Type-Options"),
                        paste_str("nosniff")))
    {
        return NGX_ERROR;
    }

    r->headers_out.status = status;
    r->headers_out.content_length_n = length;
    r->headers_out.content_type = type;
    r->headers_out.content_type_len = paste_str_split(&type, ';').len;

    /* Without a validator there is nothing for a condition to be about. */

    r->disable_not_modified = r->headers_out.etag == NULL;
    r->header_only = length == 0;

    pr->answered = 1;

    rc = ngx_http_send_header(r);

    return rc == NGX_AGAIN ? NGX_OK : rc;
}


ngx_int_t
ngx_paste_send(ngx_paste_request_t *pr, ngx_uint_t status, ngx_str_t type,
               ngx_str_t body)
{
    ngx_int_t rc = ngx_paste_send_header(pr, status, type, (off_t) body.len);

    if (rc != NGX_OK || pr->r->header_only) {
        return rc;
    }

    return ngx_paste_send_piece(pr, body, 1);
}


ngx_int_t
ngx_paste_send_text(ngx_paste_request_t *pr, ngx_uint_t status, ngx_str_t text)
{
    return ngx_paste_send(pr, status, paste_str("text/plain; charset=utf-8"),
                          text);
}


ngx_int_t
ngx_paste_send_json(ngx_paste_request_t *pr, ngx_uint_t status, json_t *value)
{
    ngx_str_t text = paste_json_dump(&pr->task.memory, value);

    json_decref(value);

    if (text.data == NULL) {
        return NGX_ERROR;
    }

    text.data[text.len++] = '\n';

    return ngx_paste_send(pr, status,
                          status >= NGX_HTTP_BAD_REQUEST
                                  && pr->dialect == &ngx_paste_dialect_json
                              ? paste_str("application/problem+json")
                              : paste_str("application/json"),
                          text);
}


ngx_int_t
ngx_paste_send_redirect(ngx_paste_request_t *pr, ngx_uint_t status,
                        ngx_str_t location)
{
    if (ngx_paste_add_header(pr, paste_str("Location"), location) != NGX_OK) {
        return NGX_ERROR;
    }

    return ngx_paste_send_header(pr, status, paste_str(""), 0);
}


/* The last piece is not waited for: nginx sends the rest by itself. */

ngx_int_t
ngx_paste_send_piece(ngx_paste_request_t *pr, ngx_str_t piece, ngx_flag_t last)
{
    ngx_http_request_t *r = pr->r;
    ngx_buf_t          *b;

    b = ngx_calloc_buf(r->pool);
    if (b == NULL) {
        return NGX_ERROR;
    }

    b->start = b->pos = piece.data;
    b->end = b->last = piece.data + piece.len;
    b->memory = piece.len != 0;
    b->flush = !last;
    b->last_buf = b->last_in_chain = last;

    if (output(r, b) != NGX_OK) {
        return NGX_ERROR;
    }

    if (last) {
        return NGX_OK;
    }

    pr->task.ticket = b;
    r->write_event_handler = writable;

    if (watch_client(r, b->pos != b->last) != NGX_OK) {
        return NGX_ERROR;
    }

    return b->pos == b->last ? NGX_OK : ngx_paste_wait(&pr->task, &pr->client);
}


static ngx_int_t
output(ngx_http_request_t *r, ngx_buf_t *b)
{
    ngx_chain_t chain = { b, NULL };

    return ngx_http_output_filter(r, b ? &chain : NULL) == NGX_ERROR ? NGX_ERROR
                                                                     : NGX_OK;
}


static void
writable(ngx_http_request_t *r)
{
    ngx_paste_request_t *pr = ngx_paste_request_of(r);
    ngx_event_t         *wev = r->connection->write;
    ngx_buf_t *b = ngx_queue_empty(&pr->client) ? NULL : pr->task.ticket;
    ngx_flag_t behind;

    if (wev->timedout) {
        ngx_log_error(NGX_LOG_INFO, pr->task.log, NGX_ETIMEDOUT,
                      "client timed out");
        r->connection->timedout = 1;
        ngx_http_finalize_request(r, NGX_HTTP_REQUEST_TIME_OUT);
        return;
    }

    if (!wev->delayed && output(r, NULL) != NGX_OK) {
        ngx_http_finalize_request(r, NGX_ERROR);
        return;
    }

    behind = b != NULL && b->pos != b->last;

    if (watch_client(r, behind) != NGX_OK) {
        ngx_http_finalize_request(r, NGX_ERROR);

    } else if (!behind) {
        ngx_paste_wake(&pr->client, NGX_OK, NULL);
    }
}


/* Under limit_rate the write event's timer is not ours. */

static ngx_int_t
watch_client(ngx_http_request_t *r, ngx_flag_t behind)
{
    ngx_event_t              *wev = r->connection->write;
    ngx_http_core_loc_conf_t *clcf;

    clcf = ngx_http_get_module_loc_conf(r, ngx_http_core_module);

    if (!wev->delayed && behind) {
        ngx_add_timer(wev, clcf->send_timeout);

    } else if (!wev->delayed && wev->timer_set) {
        ngx_del_timer(wev);
    }

    return ngx_handle_write_event(wev, clcf->send_lowat);
}


void
ngx_paste_response_init(void)
{
    next_header_filter = ngx_http_top_header_filter;
    ngx_http_top_header_filter = header_filter;
}


/* Also sees the 412 and 416 that nginx makes of our answers. */

static ngx_int_t
header_filter(ngx_http_request_t *r)
{
    ngx_paste_request_t *pr = ngx_paste_request_of(r);
    ngx_uint_t           status = r->headers_out.status;
    ngx_flag_t           failed = status >= NGX_HTTP_BAD_REQUEST;

    if (pr == NULL
        || !(pr->answered || (pr->store_down && status == NGX_HTTP_NOT_FOUND)))
    {
        return next_header_filter(r);
    }

    if (failed || r->headers_out.expires != NULL) {
        drop_lifetimes(r);
    }

    if (!push_header(r, paste_str("Cache-Control"),
                     failed || pr->cache_control.len == 0
                         ? paste_str("no-store")
                         : pr->cache_control))
    {
        return NGX_ERROR;
    }

    return next_header_filter(r);
}


static void
drop_lifetimes(ngx_http_request_t *r)
{
    ngx_uint_t       i;
    ngx_list_part_t *part;
    ngx_table_elt_t *header;

    for (part = &r->headers_out.headers.part; part != NULL; part = part->next) {
        header = part->elts;

        for (i = 0; i < part->nelts; i++) {
            if (header[i].hash
                && (paste_str_is(header[i].key, "cache-control")
                    || paste_str_is(header[i].key, "expires")))
            {
                header[i].hash = 0;
            }
        }
    }

    r->headers_out.expires = NULL;
}
