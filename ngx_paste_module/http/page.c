/*
 * The pages of the read routes.  A paste's page depends on the paste alone,
 * never on the viewer, so that it can be cached as the raw paste is.
 */

#include "async/thread.h"
#include "http/item.h"
#include "http/page.h"
#include "http/response.h"
#include "http/view.h"
#include "model/markdown.h"
#include "model/media.h"
#include "model/slug.h"


/* Some Markdown takes quadratic time; this much stays under a millisecond. */
#define MAX_MARKDOWN_ON_LOOP 2048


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
send_paste(ngx_paste_task_t *task, void *view)
{
    ngx_paste_request_t *pr = ngx_paste_request(task);

    if (ngx_paste_cacheable(pr) != NGX_OK) {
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

    if (item->body.len || item->encrypted
        || !(paste_str_is(view->language, "md")
             || paste_str_is(view->language, "markdown")))
    {
        return NGX_OK;
    }

    return item->content.len > MAX_MARKDOWN_ON_LOOP
               ? ngx_paste_offload(&pr->task, render_markdown, view)
               : render_markdown(&pr->task.memory, view);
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
    ngx_paste_view_t *view;

    view = gate ? view_of_item(pr) : ngx_paste_view(pr);

    if (view == NULL || ngx_paste_view_error(pr, view) != NGX_OK) {
        return NGX_ERROR;
    }

    if (gate) {
        view->language = language(pr);
    }

    return ngx_paste_send_view(pr, pr->task.error.status,
                               gate ? "gate.html" : "error.html", view);
}
