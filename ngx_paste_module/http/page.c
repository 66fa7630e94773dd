/*
 * The pages of the read routes.  A paste's page depends on the paste alone,
 * never on the viewer, so that it can be cached as the raw paste is.
 */

#include "async/thread.h"
#include "http/item.h"
#include "http/page.h"
#include "http/response.h"
#include "http/view.h"
#include "model/hash.h"
#include "model/markdown.h"
#include "model/media.h"
#include "model/slug.h"
#include "store/memory.h"


/* Some Markdown takes quadratic time; this much stays under a millisecond. */
#define MAX_MARKDOWN_ON_LOOP 2048

#define ETAG_LEN (sizeof("W/\"--\"") + 3 * NGX_INT64_LEN)


/* The memory tier keeps rendered Markdown as its label, then the HTML. */
typedef struct {
    ngx_paste_view_t *view;
    ngx_str_t         label;
} rendering_t;


static ngx_paste_view_t *
view_of_item(ngx_paste_request_t *pr)
{
    ngx_paste_view_t *view = ngx_paste_view(pr);

    return view && ngx_paste_view_item(pr, view) == NGX_OK ? view : NULL;
}


/* What follows the last dot, without what a sentence has left after it. */
static ngx_str_t
extension(ngx_str_t name)
{
    ngx_str_t last;

    while (
        name.len
        && paste_slug_is_punctuation(paste_bytes(name.data + name.len - 1, 1)))
    {
        name.len--;
    }

    last = paste_str_last(name, '.');

    return last.len < name.len ? last : paste_str("");
}


static ngx_str_t
language(ngx_paste_request_t *pr)
{
    ngx_str_t           asked = extension(pr->suffix);
    const paste_item_t *item = &pr->lookup.item;

    return asked.len            ? asked
           : item->language.len ? item->language
                                : extension(item->filename);
}


/* Markdown that cannot be rendered is shown as its source. */
static ngx_int_t
render_markdown(const paste_pool_t *pool, void *data)
{
    ngx_paste_view_t *view = data;

    (void) paste_markdown(pool, view->content, &view->markdown);

    return NGX_OK;
}


static ngx_int_t
keep_markdown(ngx_paste_task_t *task, void *data)
{
    rendering_t *rendering = data;
    ngx_str_t    label = rendering->label, html = rendering->view->markdown;
    u_char      *value;

    value = ngx_pnalloc(task->pool, label.len + html.len);
    if (value == NULL) {
        return NGX_ERROR;
    }

    paste_append(paste_append(value, label), html);

    ngx_paste_memory_put(ngx_paste_request(task)->store, paste_hash(label, 0),
                         paste_bytes(value, label.len + html.len));

    return NGX_OK;
}


/* A kept rendering needs no revoking: it is looked for once its paste is open.
 */
static ngx_int_t
add_markdown(ngx_paste_request_t *pr, ngx_paste_view_t *view)
{
    ngx_str_t           label, kept;
    rendering_t        *rendering;
    const paste_item_t *item = &pr->lookup.item;

    if (!paste_item_is_guarded(item)) {
        label.data =
            ngx_pnalloc(pr->task.pool,
                        sizeof("markdown  \n") + NGX_INT64_LEN + item->key.len);
        rendering = ngx_palloc(pr->task.pool, sizeof(rendering_t));

        if (label.data == NULL || rendering == NULL) {
            return NGX_ERROR;
        }

        label.len = ngx_sprintf(label.data, "markdown %xL %V\n",
                                item->created_at, &item->key)
                    - label.data;

        kept = ngx_paste_memory_get(pr->store, pr->task.pool,
                                    paste_hash(label, 0));

        if (paste_str_starts(kept, label)) {
            view->markdown = paste_str_skip(kept, label.len);
            return NGX_OK;
        }

        *rendering = (rendering_t){ view, label };

        ngx_paste_then(&pr->task, keep_markdown, rendering);
    }

    return item->content.len > MAX_MARKDOWN_ON_LOOP
               ? ngx_paste_offload(&pr->task, render_markdown, view)
               : render_markdown(&pr->task.memory, view);
}


/* Of all that the page is made from: the paste, the settings, the templates. */
static ngx_int_t
add_validator(ngx_paste_request_t *pr, const ngx_paste_view_t *view)
{
    u_char *etag, *end;

    etag = ngx_pnalloc(pr->task.pool, ETAG_LEN);
    if (etag == NULL) {
        return NGX_ERROR;
    }

    end = ngx_sprintf(etag, "W/\"%xL-%uz%uz%uz-%V\"",
                      pr->lookup.item.created_at, view->ui.len,
                      view->social.len, view->fixed_base.len, &view->version);

    return ngx_paste_set_etag(pr, paste_bytes(etag, end - etag));
}


static ngx_int_t
send_paste(ngx_paste_task_t *task, void *view)
{
    ngx_paste_request_t *pr = ngx_paste_request(task);

    if (ngx_paste_cacheable(pr) != NGX_OK
        || (!paste_item_is_guarded(&pr->lookup.item)
            && add_validator(pr, view) != NGX_OK))
    {
        return NGX_ERROR;
    }

    return ngx_paste_send_view(pr, NGX_HTTP_OK, "paste.html", view);
}


ngx_int_t
ngx_paste_page_paste(ngx_paste_request_t *pr)
{
    ngx_flag_t          text;
    ngx_paste_view_t   *view;
    const paste_item_t *item = &pr->lookup.item;

    text = paste_media_is_text(item->media);

    /* What a page could not fetch for itself has to be sent now, and whole. */

    if ((item->max_uses || item->password.len) && (item->body.len || !text)) {
        return ngx_paste_send_raw(pr);
    }

    view = view_of_item(pr);
    if (view == NULL) {
        return NGX_ERROR;
    }

    view->title = item->title;
    view->filename = item->filename;
    view->language = language(pr);
    view->partial = ngx_paste_view_flag(item->body.len);
    view->size = ngx_paste_view_number(pr, item->size);

    if (view->size.data == NULL) {
        return NGX_ERROR;
    }

    ngx_paste_then(&pr->task, send_paste, view);

    if (!text) {
        view->media = item->media == PASTE_MEDIA_BINARY ? paste_str("binary")
                                                        : paste_str("image");
        return NGX_OK;
    }

    view->media = paste_str("text");
    view->content = item->content;

    /* A preview may end within a character. */

    view->utf8 = ngx_paste_view_flag(item->media == PASTE_MEDIA_TEXT
                                     && item->body.len == 0);

    if (item->body.len || item->encrypted
        || !(paste_str_is(view->language, "md")
             || paste_str_is(view->language, "markdown")))
    {
        return NGX_OK;
    }

    return add_markdown(pr, view);
}


ngx_int_t
ngx_paste_page_preview(ngx_paste_request_t *pr)
{
    ngx_paste_view_t   *view;
    const paste_item_t *item = &pr->lookup.item;

    view = view_of_item(pr);

    if (view == NULL || ngx_paste_cacheable(pr) != NGX_OK) {
        return NGX_ERROR;
    }

    if (!paste_item_is_guarded(item)) {
        view->title = item->title;
        view->target = item->target;
        view->rules = ngx_paste_view_flag(item->rules.len);
    }

    return ngx_paste_send_view(pr, NGX_HTTP_OK, "preview.html", view);
}


/* Whether a password, or consent to burn, is all that the viewer lacks. */
static ngx_flag_t
is_at_gate(ngx_paste_request_t *pr)
{
    const paste_item_t  *item = &pr->lookup.item;
    const paste_error_t *error = &pr->task.error;

    if (error->status == NGX_HTTP_CONFLICT) {
        return item->kind == PASTE_PASTE && item->max_uses;
    }

    return item->password.len && error->field
           && ngx_strcmp(error->field, "password") == 0;
}


ngx_int_t
ngx_paste_page_error(ngx_paste_request_t *pr)
{
    ngx_flag_t        gate = is_at_gate(pr);
    ngx_uint_t        status = pr->task.error.status;
    ngx_paste_view_t *view;

    view = gate ? view_of_item(pr) : ngx_paste_view(pr);

    if (view == NULL || ngx_paste_view_error(pr, view) != NGX_OK) {
        return NGX_ERROR;
    }

    if (!gate) {
        return ngx_paste_send_view(pr, status, "error.html", view);
    }

    view->language = language(pr);

    /* To a browser, being asked before a paste burns is no failure. */

    return ngx_paste_send_view(
        pr, status == NGX_HTTP_CONFLICT ? NGX_HTTP_OK : status, "gate.html",
        view);
}
