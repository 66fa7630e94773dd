/*
 * Templates are parsed once, and a page is written into one buffer.  Pages name
 * everything relatively, so they need to know neither their host nor the mount.
 */

#include "async/thread.h"
#include "http/asset.h"
#include "http/response.h"
#include "http/view.h"
#include "model/clock.h"
#include "model/template.h"


/* Only a refused form, shown again with a large text, is larger. */
#define MAX_ON_LOOP (4 * 1024 * 1024L)

#define POLICY                                                                 \
    "default-src 'none'; script-src 'self'; style-src 'self'; "                \
    "img-src 'self' blob:; connect-src 'self'; base-uri 'none'; "              \
    "frame-ancestors 'none'"

#define NAME(name) #name,


typedef struct {
    const char *name;
    const paste_template_t *template;
    ngx_flag_t html;
} page_t;


typedef struct {
    const page_t     *page;
    ngx_paste_view_t *view;
    ngx_uint_t        status;
    ngx_str_t         body;
} answer_t;


static const char *const names[] = { NGX_PASTE_VIEW(NAME) NULL };

static ngx_array_t pages; /* of page_t */


static ngx_str_t
include(ngx_str_t name)
{
    const paste_file_t *file = ngx_paste_web_file(paste_str("parts"), name);

    return file ? file->content : paste_bytes(NULL, 0);
}


ngx_int_t
ngx_paste_views_init(ngx_cycle_t *cycle)
{
    page_t                *page;
    ngx_str_t              name;
    paste_pool_t           pool = ngx_paste_model_pool(cycle->pool);
    paste_error_t          error;
    const paste_file_t    *file;
    paste_template_scope_t scope = { names, include };

    if (ngx_paste_assets_init(cycle) != NGX_OK
        || ngx_array_init(&pages, cycle->pool, 32, sizeof(page_t)) != NGX_OK)
    {
        return NGX_ERROR;
    }

    for (file = paste_web_files; file->name; file++) {
        name = paste_cstr(file->name);

        if (!paste_str_is(paste_str_split(&name, '/'), "pages")) {
            continue;
        }

        page = ngx_array_push(&pages);
        if (page == NULL) {
            return NGX_ERROR;
        }

        page->name = (const char *) name.data;
        page->html = ngx_strstr(page->name, ".html") != NULL;
        page->template =
            paste_template_parse(&pool, &scope, file->content, &error);

        if (page->template == NULL) {
            ngx_log_error(NGX_LOG_EMERG, cycle->log, 0, "paste: web/%s: %s",
                          file->name, error.cause);
            return NGX_ERROR;
        }
    }

    return NGX_OK;
}


static ngx_str_t
relative_root(ngx_paste_request_t *pr)
{
    size_t  i, depth = 0;
    u_char *root;

    for (i = 0; i < pr->path.len; i++) {
        depth += pr->path.data[i] == '/';
    }

    if (depth == 0) {
        return paste_str("./");
    }

    root = ngx_pnalloc(pr->task.pool, 3 * depth);

    for (i = 0; root && i < depth; i++) {
        ngx_memcpy(root + 3 * i, "../", 3);
    }

    return paste_bytes(root, 3 * depth);
}


ngx_paste_view_t *
ngx_paste_view(ngx_paste_request_t *pr)
{
    ngx_paste_view_t     *view;
    const paste_viewer_t *viewer = &pr->viewer;
    ngx_paste_loc_conf_t *conf = pr->conf;

    view = ngx_pcalloc(pr->task.pool, sizeof(ngx_paste_view_t));
    if (view == NULL) {
        return NULL;
    }

    view->root = relative_root(pr);
    view->version = ngx_paste_assets_version();
    view->ui = ngx_paste_view_flag(conf->groups & NGX_PASTE_GROUP_UI);
    view->social = ngx_paste_view_flag(conf->social);
    view->signup = ngx_paste_view_flag(conf->signup);
    view->operator_login = ngx_paste_view_flag(conf->user != NULL);
    view->needs_key = ngx_paste_view_flag(!conf->anyone_creates);
    view->fixed_base = ngx_paste_view_flag(conf->base_url.len);

    if (pr->identified && pr->route->group == NGX_PASTE_GROUP_UI) {
        view->personal = ngx_paste_view_flag(true);
        view->known = ngx_paste_view_flag(viewer->account);
        view->account =
            ngx_paste_view_flag(viewer->account && !viewer->anonymous);
        view->admin = ngx_paste_view_flag(viewer->admin);
    }

    return view->root.data ? view : NULL;
}


ngx_str_t
ngx_paste_view_number(ngx_paste_request_t *pr, int64_t number)
{
    u_char *text = ngx_pnalloc(pr->task.pool, NGX_INT64_LEN);

    return paste_bytes(text, text ? ngx_sprintf(text, "%L", number) - text : 0);
}


ngx_int_t
ngx_paste_view_item(ngx_paste_request_t *pr, ngx_paste_view_t *view)
{
    u_char             *time;
    const paste_item_t *item = &pr->lookup.item;

    view->id = paste_key_id(item->key);
    view->kind =
        item->kind == PASTE_LINK ? paste_str("link") : paste_str("paste");
    view->visibility = paste_cstr(paste_visibility_name(item->visibility));
    view->burn = ngx_paste_view_flag(item->max_uses);
    view->password = ngx_paste_view_flag(item->password.len);
    view->encrypted = ngx_paste_view_flag(item->encrypted);

    if (item->expires_at) {
        time = ngx_pnalloc(pr->task.pool, PASTE_TIME_LEN);
        if (time == NULL) {
            return NGX_ERROR;
        }

        view->expires_at =
            paste_time_format(time, item->expires_at / 1000 * 1000);
    }

    return NGX_OK;
}


ngx_int_t
ngx_paste_view_error(ngx_paste_request_t *pr, ngx_paste_view_t *view)
{
    const paste_error_t *error = &pr->task.error;

    view->status = ngx_paste_view_number(pr, error->status);
    view->reason = paste_cstr(ngx_paste_status_title(error->status));
    view->error = paste_cstr(ngx_paste_error_text(pr, error));

    return view->status.data ? NGX_OK : NGX_ERROR;
}


static ngx_int_t
render(const paste_pool_t *pool, void *data)
{
    u_char   *buf;
    answer_t *answer = data;

    buf = paste_alloc(pool, answer->body.len);
    if (buf == NULL) {
        return NGX_ERROR;
    }

    answer->body = paste_template_render(answer->page->template,
                                         answer->view->values, buf);

    return NGX_OK;
}


static ngx_int_t
send_rendered(ngx_paste_task_t *task, void *data)
{
    answer_t            *answer = data;
    ngx_str_t            policy;
    ngx_paste_request_t *pr = ngx_paste_request(task);

    if (!answer->page->html) {
        return ngx_paste_send_text(pr, answer->status, answer->body);
    }

    /* form-action also covers the redirect that a link's password leads to. */

    policy = pr->lookup.item.kind == PASTE_LINK && pr->lookup.item.password.len
                 ? paste_str(POLICY)
                 : paste_str(POLICY "; form-action 'self'");

    if (ngx_paste_add_header(pr, paste_str("Content-Security-Policy"), policy)
        != NGX_OK)
    {
        return NGX_ERROR;
    }

    return ngx_paste_send(pr, answer->status,
                          paste_str("text/html; charset=utf-8"), answer->body);
}


ngx_int_t
ngx_paste_send_view(ngx_paste_request_t *pr, ngx_uint_t status,
                    const char *page, ngx_paste_view_t *view)
{
    answer_t     *answer;
    const page_t *found = pages.elts, *end = found + pages.nelts;

    while (found < end && ngx_strcmp(found->name, page) != 0) {
        found++;
    }

    answer = ngx_palloc(pr->task.pool, sizeof(answer_t));

    if (found == end || answer == NULL) {
        return NGX_ERROR;
    }

    *answer = (answer_t){ found, view, status };
    answer->body.len = paste_template_bound(found->template, view->values);

    ngx_paste_then(&pr->task, send_rendered, answer);

    return answer->body.len > MAX_ON_LOOP
               ? ngx_paste_offload(&pr->task, render, answer)
               : render(&pr->task.memory, answer);
}


ngx_int_t
ngx_paste_view_handler(ngx_paste_request_t *pr)
{
    const char       *name = pr->route->path + sizeof("-/") - 1;
    ngx_paste_view_t *view;

    view = ngx_paste_view(pr);
    if (view == NULL) {
        return NGX_ERROR;
    }

    view->id = pr->params[0];
    view->base = ngx_paste_base_url(pr);

    if (view->base.data == NULL) {
        return NGX_ERROR;
    }

    name = paste_format(&pr->task.memory, "%.*s.html", (int) strcspn(name, "/"),
                        name);

    return ngx_paste_send_view(pr, NGX_HTTP_OK, name, view);
}
