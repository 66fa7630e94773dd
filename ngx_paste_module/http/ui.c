/*
 * The routes of the web pages.  Signing in, creating and deleting are plain
 * forms; the other pages are filled in by scripts, from the JSON API.
 */

#include "http/call.h"
#include "http/item.h"
#include "http/response.h"
#include "http/view.h"
#include "http/who.h"
#include "model/clock.h"
#include "model/editor.h"


static ngx_int_t show_home(ngx_paste_request_t *pr);
static ngx_int_t refuse_editor(ngx_paste_request_t *pr);
static ngx_int_t create(ngx_paste_request_t *pr);
static ngx_int_t find_created(ngx_paste_request_t *pr);
static ngx_int_t find_owned(ngx_paste_request_t *pr);
static ngx_int_t delete_item(ngx_paste_request_t *pr);
static ngx_int_t refuse_sign_in(ngx_paste_request_t *pr);
static ngx_int_t sign_in(ngx_paste_request_t *pr);


static const ngx_paste_dialect_t editor = { paste_decode_editor,
                                            refuse_editor };

static const ngx_paste_dialect_t sign_in_form = { paste_decode_form_body,
                                                  refuse_sign_in };

static const paste_field_t token_fields[] = {
    { "token", &paste_type_secret, .max = 256 },
    { 0 },
};


#define PAGE(path, show)                                                       \
    NGX_HTTP_GET, path, NGX_PASTE_GROUP_UI, NGX_PASTE_ANYONE,                  \
        .dialect = &ngx_paste_dialect_form, .handler = show


const ngx_paste_route_t ngx_paste_ui_routes[] = {
    { PAGE("", show_home) },
    { PAGE("-/new", show_home) },
    { PAGE("-/created/{id}", find_created) },
    { PAGE("-/owns/{id}", find_owned) },
    { PAGE("-/delete/{id}", ngx_paste_view_handler), .fields = token_fields },
    { PAGE("-/report/{id}", ngx_paste_view_handler) },
    { PAGE("-/stats/{id}", ngx_paste_view_handler) },
    { PAGE("-/mine", ngx_paste_view_handler) },
    { PAGE("-/account", ngx_paste_view_handler) },
    { PAGE("-/admin", ngx_paste_view_handler) },
    { PAGE("-/api", ngx_paste_view_handler) },

    { NGX_HTTP_POST, "-/new", NGX_PASTE_GROUP_UI, NGX_PASTE_CREATOR,
      NGX_PASTE_RATED | NGX_PASTE_LARGE, &editor, paste_editor_fields, create },

    { NGX_HTTP_POST, "-/delete/{id}", NGX_PASTE_GROUP_UI, NGX_PASTE_ANYONE,
      NGX_PASTE_RATED | NGX_PASTE_REVOKES, &ngx_paste_dialect_form,
      token_fields, delete_item },

    { NGX_HTTP_POST, "-/sign-in", NGX_PASTE_GROUP_UI, NGX_PASTE_PUBLIC,
      NGX_PASTE_REVOKES, &sign_in_form, ngx_paste_session_fields, sign_in,
      NGX_PASTE_CALL("open_session") },

    { 0 },
};


/* In seconds, and empty for never. */
static ngx_str_t
life(ngx_paste_request_t *pr, int64_t ms)
{
    ms = ngx_min(ms, pr->conf->expiry->max);

    return ms == PASTE_NEVER ? paste_str("")
                             : ngx_paste_view_number(pr, ms / 1000);
}


static ngx_paste_view_t *
view_of_server(ngx_paste_request_t *pr)
{
    ngx_paste_view_t     *view;
    ngx_paste_loc_conf_t *conf = pr->conf;

    view = ngx_paste_view(pr);
    if (view == NULL) {
        return NULL;
    }

    view->base = ngx_paste_base_url(pr);
    view->may_create =
        ngx_paste_view_flag(conf->anyone_creates || view->account.len);
    view->max_size = ngx_paste_view_number(pr, conf->max_size);
    view->link_life = life(pr, conf->expiry->links);
    view->paste_life = life(pr, conf->expiry->pastes);
    view->max_life = life(pr, PASTE_NEVER);

    return view->base.data ? view : NULL;
}


static ngx_int_t
show_home(ngx_paste_request_t *pr)
{
    ngx_paste_view_t *view = view_of_server(pr);

    if (view == NULL) {
        return NGX_ERROR;
    }

    return ngx_paste_send_view(
        pr, NGX_HTTP_OK, ngx_paste_is_browser(pr) ? "home.html" : "usage.txt",
        view);
}


/* The form again, with what was typed.  Its script gets JSON instead. */
static ngx_int_t
refuse_editor(ngx_paste_request_t *pr)
{
    json_t           *typed = pr->input ? pr->input->decoded : NULL;
    ngx_paste_view_t *view;

    if (!ngx_paste_is_browser(pr)) {
        return ngx_paste_dialect_json.refuse(pr);
    }

    view = view_of_server(pr);

    if (view == NULL || ngx_paste_view_error(pr, view) != NGX_OK) {
        return NGX_ERROR;
    }

    view->may_create = ngx_paste_view_flag(true);
    view->content = paste_arg_str(typed, "content");
    view->target = paste_arg_str(typed, "target");
    view->title = paste_arg_str(typed, "title");
    view->slug = paste_arg_str(typed, "slug");
    view->language = paste_arg_str(typed, "language");
    view->expires_in = paste_arg_str(typed, "expires_in");
    view->visibility = paste_arg_str(typed, "visibility");
    view->password = ngx_paste_view_flag(paste_arg_str(typed, "password").len);
    view->burn = ngx_paste_view_flag(json_object_get(typed, "burn")
                                     || json_object_get(typed, "max_visits"));

    return ngx_paste_send_view(pr, pr->task.error.status, "home.html", view);
}


/* A redirect, so that reloading the result makes nothing new. */
static ngx_int_t
send_created(ngx_paste_request_t *pr)
{
    u_char              *location, *p;
    const paste_draft_t *draft = pr->task.result;
    ngx_str_t            id = paste_key_id(draft->item.key);

    location = ngx_pnalloc(pr->task.pool, sizeof("created/") + 3 * id.len);
    if (location == NULL) {
        return NGX_ERROR;
    }

    p = ngx_cpymem(location, "created/", sizeof("created/") - 1);
    p = (u_char *) ngx_escape_uri(p, id.data, id.len, NGX_ESCAPE_URI_COMPONENT);

    return ngx_paste_send_redirect(pr, NGX_HTTP_SEE_OTHER,
                                   paste_bytes(location, p - location));
}


static ngx_int_t
create(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, send_created);
    ngx_paste_next(pr, ngx_paste_create_item);

    return ngx_paste_ensure_identity(pr);
}


static ngx_flag_t
owns(ngx_paste_request_t *pr)
{
    return pr->viewer.admin || paste_viewer_owns(&pr->viewer, &pr->lookup.item);
}


/* The item is found but not opened: its author burns nothing by looking. */
static ngx_int_t
show_created(ngx_paste_request_t *pr)
{
    ngx_paste_view_t *view = ngx_paste_view(pr);

    if (view == NULL || ngx_paste_view_item(pr, view) != NGX_OK) {
        return NGX_ERROR;
    }

    view->url = ngx_paste_url(pr, "", view->id);

    if (view->url.data == NULL) {
        return NGX_ERROR;
    }

    if (owns(pr)) {
        view->owner = ngx_paste_view_flag(true);
        view->target = pr->lookup.item.target;
    }

    return ngx_paste_send_view(pr, NGX_HTTP_OK, "created.html", view);
}


static ngx_int_t
find_created(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, show_created);

    return ngx_paste_find(pr, pr->params[0], 0);
}


static ngx_int_t
send_owned(ngx_paste_request_t *pr)
{
    return ngx_paste_send_json(pr, NGX_HTTP_OK, json_boolean(owns(pr)));
}


/* A paste's page is everyone's, so its script asks whether to offer Delete. */
static ngx_int_t
find_owned(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, send_owned);

    return ngx_paste_find(pr, pr->params[0], 0);
}


static ngx_int_t
show_deleted(ngx_paste_request_t *pr)
{
    ngx_paste_view_t *view = ngx_paste_view(pr);

    if (view == NULL) {
        return NGX_ERROR;
    }

    view->id = pr->params[0];

    return ngx_paste_send_view(pr, NGX_HTTP_OK, "deleted.html", view);
}


static ngx_int_t
delete_item(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, show_deleted);

    return ngx_paste_call(pr, NGX_PASTE_CALL("delete_item"), pr->args);
}


static ngx_int_t
refuse_sign_in(ngx_paste_request_t *pr)
{
    ngx_paste_view_t *view = ngx_paste_view(pr);

    if (view == NULL || ngx_paste_view_error(pr, view) != NGX_OK) {
        return NGX_ERROR;
    }

    return ngx_paste_send_view(pr, pr->task.error.status, "account.html", view);
}


static ngx_int_t
send_home(ngx_paste_request_t *pr)
{
    return ngx_paste_send_redirect(pr, NGX_HTTP_SEE_OTHER, paste_str("../"));
}


static ngx_int_t
sign_in(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, send_home);

    return ngx_paste_sign_in(pr);
}
