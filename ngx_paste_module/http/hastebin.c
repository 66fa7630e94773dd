/*
 * hastebin's protocol.  Its "/raw/ID.ext" is our own raw route.
 */

#include "http/item.h"
#include "http/response.h"
#include "http/upload.h"
#include "model/upload.h"


static ngx_int_t refuse(ngx_paste_request_t *pr);
static ngx_int_t create_document(ngx_paste_request_t *pr);
static ngx_int_t find_document(ngx_paste_request_t *pr);
static ngx_int_t find_shared(ngx_paste_request_t *pr);


static const paste_field_t fields[] = {
    { "data", &paste_type_content },
    { "key", &paste_type_secret },
    { .include = paste_common_fields },
    { .include = paste_paste_options },
    { 0 },
};

static const ngx_paste_dialect_t hastebin = { paste_decode_upload, refuse };


const ngx_paste_route_t ngx_paste_hastebin_routes[] = {
    { NGX_HTTP_POST, "documents", NGX_PASTE_GROUP_CLIENTS, NGX_PASTE_CREATOR,
      NGX_PASTE_RATED | NGX_PASTE_LARGE, &hastebin, fields, create_document },

    { NGX_HTTP_GET, "documents/{id}", NGX_PASTE_GROUP_CLIENTS, NGX_PASTE_ANYONE,
      0, &hastebin, NULL, find_document },

    { NGX_HTTP_GET, "share/{id}", NGX_PASTE_GROUP_CLIENTS, NGX_PASTE_ANYONE, 0,
      &ngx_paste_dialect_form, NULL, find_shared },

    { 0 },
};


static ngx_int_t
refuse(ngx_paste_request_t *pr)
{
    return ngx_paste_send_json(
        pr, pr->task.error.status,
        json_pack("{ss}", "message",
                  ngx_paste_error_text(pr, &pr->task.error)));
}


static json_t *
key_of(const paste_item_t *item)
{
    return json_pack("{so}", "key", paste_json_string(paste_key_id(item->key)));
}


static ngx_int_t
send_key(ngx_paste_request_t *pr)
{
    paste_draft_t *draft = pr->task.result;

    return ngx_paste_send_json(pr, NGX_HTTP_OK, key_of(&draft->item));
}


static ngx_int_t
create_document(ngx_paste_request_t *pr)
{
    return ngx_paste_upload(pr, send_key);
}


static ngx_int_t
send_document(ngx_paste_request_t *pr)
{
    return ngx_paste_send_in_json(pr, key_of(&pr->lookup.item), "data",
                                  "data_base64");
}


static ngx_int_t
find_document(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, send_document);
    ngx_paste_next(pr, ngx_paste_open);

    return ngx_paste_find(pr, pr->params[0], PASTE_PASTE);
}


static bool
is_unreserved(u_char c)
{
    return paste_is_alnum_or(c, "-._~");
}


static ngx_int_t
send_to_page(ngx_paste_request_t *pr)
{
    u_char *start, *p;

    start = ngx_pnalloc(pr->task.pool, sizeof("../") + 3 * pr->params[0].len);
    if (start == NULL) {
        return NGX_ERROR;
    }

    p = paste_append(start, paste_str("../"));
    p = paste_percent_encode(p, pr->params[0], is_unreserved);

    return ngx_paste_send_redirect(pr, NGX_HTTP_MOVED_TEMPORARILY,
                                   paste_bytes(start, p - start));
}


static ngx_int_t
find_shared(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, send_to_page);

    return ngx_paste_find(pr, pr->params[0], PASTE_PASTE);
}
