/*
 * Receipts are written without jansson, which would hold the event loop for
 * 100 ms over the largest array, and take a tenth of a single create.
 */

#include "http/receipt.h"
#include "http/response.h"
#include "model/clock.h"
#include "model/draft.h"
#include "model/json.h"


/* Room for all but the values. */
#define FRAME_LEN 160

#define JSON paste_str("application/json")


static u_char *
member(u_char *p, ngx_str_t name, ngx_str_t value)
{
    if (value.len == 0) {
        return p;
    }

    p = paste_append(paste_append(p, name), paste_str(":\""));
    p = (u_char *) ngx_escape_json(p, value.data, value.len);

    return paste_append(p, paste_str("\""));
}


/* With a spare byte after it.  data is NULL when memory runs out. */

static ngx_str_t
receipt(ngx_paste_request_t *pr, const paste_draft_t *draft, ngx_flag_t status)
{
    const paste_item_t *item = &draft->item;
    ngx_str_t           id = paste_key_id(item->key), url, raw_url;
    u_char             *start, *p, time[PASTE_TIME_LEN];

    url = ngx_paste_url(pr, "", id);
    raw_url = item->kind == PASTE_PASTE ? ngx_paste_url(pr, "raw/", id)
                                        : paste_str("");

    /* None of these has a control character, so an escape is two bytes. */

    start = ngx_pnalloc(
        pr->r->pool,
        FRAME_LEN + PASTE_TIME_LEN + PASTE_TOKEN_LEN
            + 2 * (id.len + url.len + raw_url.len + item->target.len));

    if (start == NULL || url.data == NULL || raw_url.data == NULL) {
        return paste_bytes(NULL, 0);
    }

    p = member(start, paste_str("{\"id\""), id);
    p = member(p, paste_str(",\"url\""), url);
    p = member(p, paste_str(",\"raw_url\""), raw_url);
    p = member(p, paste_str(",\"target\""), item->target);

    p = item->expires_at ? member(p, paste_str(",\"expires_at\""),
                                  paste_time_format(time, item->expires_at))
                         : paste_append(p, paste_str(",\"expires_at\":null"));

    p = member(p, paste_str(",\"delete_token\""), draft->token);

    if (status) {
        p = ngx_sprintf(p, ",\"status\":%ud", draft->status);
    }

    *p++ = '}';

    return paste_bytes(start, p - start);
}


ngx_int_t
ngx_paste_send_receipt(ngx_paste_request_t *pr)
{
    const paste_draft_t *draft = pr->task.result;
    ngx_str_t            text = receipt(pr, draft, 0);

    if (text.data == NULL) {
        return NGX_ERROR;
    }

    text.data[text.len++] = '\n';

    return ngx_paste_send(pr, draft->status, JSON, text);
}


static ngx_str_t
refusal(ngx_paste_request_t *pr, const paste_draft_t *draft)
{
    return paste_json_dump(
        &pr->task.memory,
        ngx_paste_keep(pr, ngx_paste_error_json(pr, &draft->error)));
}


ngx_int_t
ngx_paste_send_receipts(ngx_paste_request_t *pr)
{
    const paste_draft_t *drafts = pr->task.result;
    ngx_uint_t           i, count = pr->input->nelements;
    ngx_uint_t           status = NGX_HTTP_CREATED;
    ngx_str_t           *texts;
    size_t               len = sizeof("]\n") - 1;
    u_char              *start, *p;

    texts = ngx_palloc(pr->r->pool, count * sizeof(ngx_str_t));
    if (texts == NULL) {
        return NGX_ERROR;
    }

    for (i = 0; i < count; i++) {
        texts[i] = drafts[i].status ? receipt(pr, &drafts[i], 1)
                                    : refusal(pr, &drafts[i]);
        if (texts[i].data == NULL) {
            return NGX_ERROR;
        }

        if (drafts[i].status != NGX_HTTP_CREATED) {
            status = NGX_HTTP_OK;
        }

        len += 1 + texts[i].len;
    }

    start = ngx_pnalloc(pr->r->pool, len);
    if (start == NULL) {
        return NGX_ERROR;
    }

    for (p = start, i = 0; i < count; i++) {
        *p++ = i ? ',' : '[';
        p = paste_append(p, texts[i]);
    }

    paste_append(p, paste_str("]\n"));

    return ngx_paste_send(pr, status, JSON, paste_bytes(start, len));
}
