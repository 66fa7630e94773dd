/*
 * Creating from a terminal: curl in all its forms, and pastebinit.  The answer
 * is a URL and a newline, so that it can be piped.
 */

#include "http/item.h"
#include "http/response.h"
#include "http/upload.h"
#include "model/upload.h"


static ngx_int_t create(ngx_paste_request_t *pr);


static const paste_field_t fields[] = {
    { "content", &paste_type_content },
    { "file", &paste_type_content },
    { "sprunge", &paste_type_content },
    { "f:1", &paste_type_content },
    { "content_base64", &paste_type_base64, .as = "content" },
    { "shorten", &paste_type_target, .as = "target" },
    { "target", &paste_type_target },
    { "key", &paste_type_secret },
    { .include = paste_common_fields },
    { .include = paste_paste_options },
    { .include = paste_link_options },
    { 0 },
};

static const ngx_paste_dialect_t posted = { paste_decode_terminal,
                                            ngx_paste_refuse_text };

static const ngx_paste_dialect_t raw = { paste_decode_raw,
                                         ngx_paste_refuse_text };


#define CREATE(method, path, dialect)                                          \
    method, path, NGX_PASTE_GROUP_CLIENTS, NGX_PASTE_CREATOR,                  \
        NGX_PASTE_RATED | NGX_PASTE_LARGE, dialect, fields, create

const ngx_paste_route_t ngx_paste_terminal_routes[] = {
    { CREATE(NGX_HTTP_POST, "", &posted) },
    { CREATE(NGX_HTTP_PUT, "", &raw) },
    { CREATE(NGX_HTTP_PUT, "{filename...}", &raw) },
    { 0 },
};


static ngx_int_t
answer(ngx_paste_request_t *pr)
{
    u_char        *line;
    ngx_str_t      url;
    paste_draft_t *draft = pr->task.result;

    url = ngx_paste_url(pr, draft->item.kind == PASTE_PASTE ? "raw/" : "",
                        paste_key_id(draft->item.key));

    line = ngx_pnalloc(pr->task.pool, url.len + 1);

    if (url.data == NULL || line == NULL) {
        return NGX_ERROR;
    }

    *paste_append(line, url) = '\n';

    return ngx_paste_send_text(pr, NGX_HTTP_OK, paste_bytes(line, url.len + 1));
}


static ngx_int_t
create(ngx_paste_request_t *pr)
{
    ngx_int_t rc;
    ngx_str_t name = pr->params[0];

    if (name.len && memchr(name.data, '/', name.len) != NULL) {
        return ngx_paste_refuse(pr, NGX_HTTP_BAD_REQUEST, "filename",
                                "cannot have a slash when it is in the path");
    }

    if (name.len && !json_object_get(pr->args, "filename")) {
        rc = ngx_paste_add_field(pr, "filename", name);
        if (rc != NGX_OK) {
            return rc;
        }
    }

    return ngx_paste_upload(pr, answer);
}
