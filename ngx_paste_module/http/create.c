/*
 * From a request's fields to stored items: see item.h.
 */

#include "http/item.h"
#include "http/who.h"


static ngx_int_t store_drafts(ngx_paste_request_t *pr, paste_draft_t *drafts,
                              ngx_uint_t count);
static ngx_int_t leave_drafts(ngx_paste_task_t *task, void *drafts);
static ngx_int_t fail_with_draft(ngx_paste_task_t *task, void *data);


paste_origin_t *
ngx_paste_origin(ngx_paste_request_t *pr, int kind)
{
    ngx_paste_loc_conf_t *conf = pr->conf;
    paste_origin_t       *origin;

    origin = ngx_palloc(pr->r->pool, sizeof(paste_origin_t));

    if (origin != NULL) {
        *origin = (paste_origin_t){
            .site = conf->site,
            .viewer = &pr->viewer,
            .expiry = conf->expiry,
            .id_length =
                kind == PASTE_LINK ? conf->link_length : conf->paste_length,
            .social = conf->social,
            .scanned = pr->store->scan != NULL,
            .always_new = pr->store->snowflakes != NULL,
            .now = ngx_paste_now(),
            .is_reserved = ngx_paste_route_is_reserved,
        };
    }

    return origin;
}


ngx_int_t
ngx_paste_create_item(ngx_paste_request_t *pr)
{
    paste_origin_t *origin;
    paste_draft_t  *draft;

    origin = ngx_paste_origin(
        pr, paste_arg_str(pr->args, "target").len ? PASTE_LINK : PASTE_PASTE);
    draft = ngx_pcalloc(pr->r->pool, sizeof(paste_draft_t));

    if (origin == NULL || draft == NULL) {
        return NGX_ERROR;
    }

    ngx_paste_then(&pr->task, fail_with_draft, draft);

    if (!paste_draft_init(draft, &pr->task.memory, origin, pr->args,
                          pr->input->source.content))
    {
        return NGX_OK;
    }

    if (draft->content.len > pr->conf->max_size) {
        return ngx_paste_too_large(pr);
    }

    return store_drafts(pr, draft, 1);
}


ngx_int_t
ngx_paste_too_large(ngx_paste_request_t *pr)
{
    return ngx_paste_refuse(
        pr, NGX_HTTP_REQUEST_ENTITY_TOO_LARGE, "content",
        paste_format(&pr->task.memory, "is larger than the limit of %zu bytes",
                     pr->conf->max_size));
}


static ngx_int_t
fail_with_draft(ngx_paste_task_t *task, void *data)
{
    paste_draft_t *draft = data;

    if (draft->error.status) {
        task->error = draft->error;
        return (ngx_int_t) draft->error.status;
    }

    ngx_paste_request(task)->lookup.item.key = draft->item.key;
    ngx_paste_request(task)->lookup.item.kind = draft->item.kind;

    return NGX_OK;
}


ngx_int_t
ngx_paste_create_items(ngx_paste_request_t *pr)
{
    ngx_uint_t           i, count = pr->input->nelements;
    ngx_paste_element_t *elements = pr->input->elements;
    paste_origin_t      *origin;
    paste_draft_t       *drafts;

    /* The request has paid for one already. */

    ngx_paste_owe_writes(pr, count ? count - 1 : 0);

    origin = ngx_paste_origin(pr, PASTE_LINK);
    drafts = ngx_pcalloc(pr->r->pool, count * sizeof(paste_draft_t));

    if (origin == NULL || drafts == NULL) {
        return NGX_ERROR;
    }

    for (i = 0; i < count; i++) {
        drafts[i].error = elements[i].error;

        if (elements[i].args != NULL) {
            (void) paste_draft_init(&drafts[i], &pr->task.memory, origin,
                                    elements[i].args, paste_bytes(NULL, 0));
        }
    }

    return store_drafts(pr, drafts, count);
}


static ngx_int_t
store_drafts(ngx_paste_request_t *pr, paste_draft_t *drafts, ngx_uint_t count)
{
    ngx_int_t  rc;
    ngx_uint_t i;
    size_t     bytes = 0;

    for (i = 0; i < count; i++) {
        bytes += drafts[i].content.len + drafts[i].item.target.len
                 + drafts[i].item.rules.len;
    }

    rc = ngx_paste_charge_bytes(pr, bytes);
    if (rc != NGX_OK) {
        return rc;
    }

    ngx_paste_then(&pr->task, leave_drafts, drafts);

    return ngx_paste_create(&pr->task, pr->store, drafts, count);
}


static ngx_int_t
leave_drafts(ngx_paste_task_t *task, void *drafts)
{
    task->result = drafts;

    return NGX_OK;
}
