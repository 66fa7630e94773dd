/*
 * An item's URL as a QR code: "qr/ID" or "qr/ID.svg", and "qr/ID.png".
 */

#include "async/thread.h"
#include "http/item.h"
#include "http/response.h"
#include "model/qr.h"


typedef struct {
    paste_qr_pt draw;
    ngx_str_t   type;
    ngx_str_t   url;
    ngx_str_t   image;
} code_t;


static ngx_int_t find_item(ngx_paste_request_t *pr);


const ngx_paste_route_t ngx_paste_qr_routes[] = {
    { NGX_HTTP_GET, "qr/{id}", NGX_PASTE_GROUP_READ, NGX_PASTE_PUBLIC,
      .dialect = &ngx_paste_dialect_form, .handler = find_item,
      .summary = "An item's URL as a QR code: SVG, or PNG for ID.png" },
    { 0 },
};


static ngx_int_t
draw(const paste_pool_t *pool, void *data)
{
    code_t *code = data;

    return code->draw(pool, code->url, &code->image) ? NGX_OK : NGX_ERROR;
}


static ngx_int_t
send_code(ngx_paste_task_t *task, void *data)
{
    code_t              *code = data;
    ngx_paste_request_t *pr = ngx_paste_request(task);

    /* Without paste_base_url the image holds whatever Host was sent. */

    if (pr->conf->base_url.len && ngx_paste_cacheable(pr) != NGX_OK) {
        return NGX_ERROR;
    }

    return ngx_paste_send(pr, NGX_HTTP_OK, code->type, code->image);
}


static ngx_int_t
make_code(ngx_paste_task_t *task, void *data)
{
    code_t              *code = data;
    ngx_paste_request_t *pr = ngx_paste_request(task);

    code->url = ngx_paste_url(pr, "", paste_key_id(pr->lookup.item.key));

    if (code->url.data == NULL) {
        return NGX_ERROR;
    }

    if (code->url.len > PASTE_QR_MAX) {
        return ngx_paste_refuse(pr, NGX_HTTP_BAD_REQUEST, NULL,
                                "the URL is too long for a QR code");
    }

    ngx_paste_then(&pr->task, send_code, code);

    return ngx_paste_offload(&pr->task, draw, code);
}


static ngx_int_t
find_item(ngx_paste_request_t *pr)
{
    code_t   *code;
    ngx_str_t id, extension = pr->params[0];

    code = ngx_palloc(pr->task.pool, sizeof(code_t));
    if (code == NULL) {
        return NGX_ERROR;
    }

    id = paste_str_split(&extension, '.');

    if (paste_str_is(extension, "png")) {
        *code = (code_t){ paste_qr_png, ngx_string("image/png") };

    } else if (paste_str_is(extension, "svg") || extension.len == 0) {
        *code = (code_t){ paste_qr_svg, ngx_string("image/svg+xml") };

    } else {
        return ngx_paste_refuse(pr, NGX_HTTP_NOT_FOUND, NULL,
                                "a QR code comes as .svg or .png");
    }

    ngx_paste_then(&pr->task, make_code, code);

    return ngx_paste_find(pr, id, 0);
}
