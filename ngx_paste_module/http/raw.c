/*
 * A paste's bytes as they are.  nginx's own filters answer conditional and
 * range requests.
 */

#include "http/item.h"
#include "http/response.h"
#include "http/stream.h"
#include "model/media.h"


#define ETAG_LEN (sizeof("\"--gzip\"") - 1 + 2 * NGX_INT64_LEN)


static ngx_int_t describe(ngx_paste_request_t *pr, ngx_flag_t gzip);
static ngx_int_t add_validator(ngx_paste_request_t *pr, ngx_flag_t gzip);
static ngx_int_t begin_stream(ngx_paste_stream_t *stream);


extern ngx_module_t ngx_http_range_body_filter_module;


/* A range is always of the bytes themselves, whatever the client accepts. */

ngx_flag_t
ngx_paste_wants_gzip(ngx_paste_request_t *pr)
{
    ngx_http_request_t *r = pr->r;

    if (r->headers_in.range != NULL) {
        r->gzip_tested = 1;
        r->gzip_ok = 0;
    }

    return r->gzip_tested ? r->gzip_ok : ngx_http_gzip_ok(r) == NGX_OK;
}


ngx_int_t
ngx_paste_send_raw(ngx_paste_request_t *pr)
{
    ngx_http_request_t *r = pr->r;
    const paste_item_t *item = &pr->lookup.item;
    ngx_paste_stream_t *stream;
    ngx_flag_t          gzip;

    if (item->body.len == 0) {

        if (describe(pr, item->gzip_size != 0) != NGX_OK) {
            return NGX_ERROR;
        }

        return ngx_paste_send(pr, NGX_HTTP_OK, paste_media_type(item->media),
                              item->content);
    }

    stream = ngx_pcalloc(r->pool, sizeof(ngx_paste_stream_t));
    if (stream == NULL) {
        return NGX_ERROR;
    }

    gzip = ngx_paste_wants_gzip(pr) && item->gzip_size;

    stream->pr = pr;
    stream->offset = gzip ? item->size : 0;
    stream->end = gzip ? item->size + item->gzip_size : item->size;
    stream->begin = begin_stream;
    stream->probe = r->method == NGX_HTTP_HEAD || r->headers_in.range != NULL
                    || r->headers_in.if_none_match != NULL;

    return ngx_paste_stream(stream);
}


static ngx_int_t
describe(ngx_paste_request_t *pr, ngx_flag_t gzip)
{
    const paste_item_t *item = &pr->lookup.item;
    ngx_flag_t          download = item->media == PASTE_MEDIA_BINARY;

    if (ngx_paste_cacheable(pr) != NGX_OK
        || ngx_paste_add_header(pr, paste_str("Content-Security-Policy"),
                                paste_str("sandbox"))
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    if (paste_media_is_text(item->media)
        && ngx_paste_add_header(pr, paste_str("Vary"),
                                paste_str("Accept-Encoding"))
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    if ((download || item->filename.len)
        && ngx_paste_add_header(pr, paste_str("Content-Disposition"),
                                paste_media_disposition(
                                    &pr->task.memory, download, item->filename))
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    if (gzip && ngx_paste_set_gzip(pr) != NGX_OK) {
        return NGX_ERROR;
    }

    /* The one read of a burnt paste must be whole. */

    return item->max_uses ? NGX_OK : add_validator(pr, gzip);
}


/* Pastes never change, and a slug's next paste has a later time. */

static ngx_int_t
add_validator(ngx_paste_request_t *pr, ngx_flag_t gzip)
{
    const paste_item_t *item = &pr->lookup.item;
    u_char             *etag, *end;

    etag = ngx_pnalloc(pr->r->pool, ETAG_LEN);
    if (etag == NULL) {
        return NGX_ERROR;
    }

    end = ngx_sprintf(etag, "\"%xL-%xL%s\"", item->created_at, item->size,
                      gzip ? "-gzip" : "");

    pr->r->allow_ranges = !gzip;
    pr->r->single_range = 1;

    return ngx_paste_set_etag(pr, paste_bytes(etag, end - etag));
}


static ngx_int_t
begin_stream(ngx_paste_stream_t *stream)
{
    ngx_paste_request_t *pr = stream->pr;
    ngx_http_request_t  *r = pr->r;
    ngx_int_t            rc;
    ngx_str_t            range;

    if (describe(pr, stream->offset != 0) != NGX_OK) {
        return NGX_ERROR;
    }

    rc = ngx_paste_send_header(pr, NGX_HTTP_OK,
                               paste_media_type(pr->lookup.item.media),
                               stream->end - stream->offset);

    if (rc != NGX_OK || r->headers_out.status != NGX_HTTP_PARTIAL_CONTENT) {
        return rc;
    }

    /*
     * nginx has chosen "bytes FIRST-LAST/SIZE".  We read only those, so its
     * body filter has nothing to skip.
     */

    range = r->headers_out.content_range->value;

    (void) paste_str_split(&range, ' ');
    range = paste_str_split(&range, '-');

    stream->offset = ngx_atoof(range.data, range.len);
    stream->end = stream->offset + r->headers_out.content_length_n;

    ngx_http_set_ctx(r, NULL, ngx_http_range_body_filter_module);

    return NGX_OK;
}
