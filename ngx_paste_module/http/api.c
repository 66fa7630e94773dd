/*
 * The JSON API for single links and pastes, and the minimal shortener API.
 */

#include "http/call.h"
#include "http/item.h"
#include "http/receipt.h"
#include "http/response.h"
#include "model/clock.h"
#include "model/rules.h"


static ngx_int_t create(ngx_paste_request_t *pr);
static ngx_int_t get_link(ngx_paste_request_t *pr);
static ngx_int_t open_link(ngx_paste_request_t *pr);
static ngx_int_t send_link(ngx_paste_request_t *pr);
static ngx_int_t get_paste(ngx_paste_request_t *pr);
static ngx_int_t send_paste(ngx_paste_request_t *pr);
static ngx_int_t create_long_url(ngx_paste_request_t *pr);
static ngx_int_t send_created_long_url(ngx_paste_request_t *pr);
static ngx_int_t get_long_url(ngx_paste_request_t *pr);
static ngx_int_t send_found_long_url(ngx_paste_request_t *pr);


static const paste_field_t link_fields[] = {
    { "target", &paste_type_target, PASTE_REQUIRED },
    { .include = paste_common_fields },
    { .include = paste_link_options },
    { 0 },
};

static const paste_field_t paste_fields[] = {
    { "content", &paste_type_content },
    { "content_base64", &paste_type_base64, .as = "content" },
    { .include = paste_common_fields },
    { .include = paste_paste_options },
    { 0 },
};

static const paste_field_t long_url_fields[] = {
    { "longUrl", &paste_type_target, PASTE_REQUIRED, .as = "target" },
    { 0 },
};


#define API NGX_PASTE_GROUP_API

const ngx_paste_route_t ngx_paste_api_routes[] = {
    { NGX_HTTP_POST, "v1/links", API, NGX_PASTE_CREATOR,
      NGX_PASTE_RATED | NGX_PASTE_LARGE | NGX_PASTE_ARRAY,
      .fields = link_fields, .handler = create, .status = NGX_HTTP_CREATED,
      .summary = "Make a link, or an array of them", .answer = "NewLink" },

    { NGX_HTTP_GET, "v1/links/{id}", API, NGX_PASTE_ANYONE, .handler = get_link,
      .summary = "Read a link", .answer = "Link" },

    { NGX_HTTP_DELETE, "v1/links/{id}", API, NGX_PASTE_ANYONE,
      NGX_PASTE_RATED | NGX_PASTE_REVOKES, .sql = NGX_PASTE_CALL("delete_link"),
      .status = NGX_HTTP_NO_CONTENT, .summary = "Delete a link" },

    { NGX_HTTP_GET, "v1/links/{id}/stats", API, NGX_PASTE_ANYONE,
      .sql = NGX_PASTE_CALL("link_stats"), .summary = "Count a link's visits",
      .answer = "Stats" },

    { NGX_HTTP_POST, "v1/pastes", API, NGX_PASTE_CREATOR,
      NGX_PASTE_RATED | NGX_PASTE_LARGE, .fields = paste_fields,
      .handler = create, .status = NGX_HTTP_CREATED, .summary = "Make a paste",
      .answer = "NewPaste" },

    { NGX_HTTP_GET, "v1/pastes/{id}", API, NGX_PASTE_ANYONE,
      .handler = get_paste, .summary = "Read a paste", .answer = "Paste" },

    { NGX_HTTP_DELETE, "v1/pastes/{id}", API, NGX_PASTE_ANYONE,
      NGX_PASTE_RATED | NGX_PASTE_REVOKES,
      .sql = NGX_PASTE_CALL("delete_paste"), .status = NGX_HTTP_NO_CONTENT,
      .summary = "Delete a paste" },

    { NGX_HTTP_POST, "api/long-urls", API, NGX_PASTE_CREATOR, NGX_PASTE_RATED,
      .fields = long_url_fields, .handler = create_long_url,
      .status = NGX_HTTP_CREATED, .summary = "Shorten a URL",
      .answer = "LongUrl" },

    { NGX_HTTP_GET, "api/long-url/{id}", API, NGX_PASTE_PUBLIC,
      .handler = get_long_url, .summary = "Look up a short URL",
      .answer = "LongUrl" },

    { 0 },
};


/* These give NULL for what is not set, which json_pack() makes null. */

static json_t *
text(ngx_str_t value)
{
    return value.len ? paste_json_string(value) : NULL;
}


static json_t *
number(int64_t value)
{
    return value ? json_integer(value) : NULL;
}


static json_t *
moment(int64_t ms)
{
    u_char buf[PASTE_TIME_LEN];

    return ms ? text(paste_time_format(buf, ms)) : NULL;
}


#define id_of(item) text(paste_key_id((item)->key))
#define url_of(pr, prefix, item)                                               \
    text(ngx_paste_url(pr, prefix, paste_key_id((item)->key)))


static ngx_int_t
create(ngx_paste_request_t *pr)
{
    /* It guards what a terminal sends; ignored here, it would publish this. */
    if (ngx_paste_header(pr->r, paste_str("x-password")).data != NULL) {
        return ngx_paste_refuse(pr, NGX_HTTP_BAD_REQUEST, "password",
                                "goes in the JSON body, not in X-Password");
    }

    if (pr->input->elements != NULL) {
        ngx_paste_next(pr, ngx_paste_send_receipts);
        return ngx_paste_create_items(pr);
    }

    ngx_paste_next(pr, ngx_paste_send_receipt);

    return ngx_paste_create_item(pr);
}


static ngx_int_t
get_link(ngx_paste_request_t *pr)
{
    ngx_paste_finally(pr, open_link);

    return ngx_paste_find(pr, pr->params[0], PASTE_LINK);
}


/* Whoever may change a link may look at it early, and without using it. */

static ngx_int_t
open_link(ngx_paste_request_t *pr)
{
    const paste_item_t *link = &pr->lookup.item;
    ngx_int_t           rc = pr->task.rc;

    if ((rc == NGX_OK || rc == NGX_HTTP_NOT_FOUND) && link->kind == PASTE_LINK
        && !link->gone && pr->suffix.len == 0
        && !paste_item_is_expired(link, ngx_paste_now())
        && (pr->viewer.admin || paste_viewer_owns(&pr->viewer, link)))
    {
        return send_link(pr);
    }

    ngx_paste_next(pr, send_link);

    return rc == NGX_OK ? ngx_paste_open(pr) : rc;
}


static json_t *
item_json(ngx_paste_request_t *pr, json_t *particulars)
{
    const paste_item_t *item = &pr->lookup.item;
    json_t             *object;

    object = json_pack(
        "{s:o, s:s, s:o, s:o?, s:o?, s:o?, s:b}", "id", id_of(item), "kind",
        item->kind == PASTE_LINK ? "link" : "paste", "url",
        url_of(pr, "", item), "title", text(item->title), "created_at",
        moment(item->created_at), "expires_at", moment(item->expires_at),
        "has_password", item->password.len != 0);

    if (json_object_update_new(object, particulars) != 0) {
        json_decref(object);
        return NULL;
    }

    return object;
}


static ngx_int_t
send_link(ngx_paste_request_t *pr)
{
    const paste_item_t *link = &pr->lookup.item;
    ngx_str_t           tags = link->tags.len ? link->tags : paste_str("[]");

    return ngx_paste_send_json(
        pr, NGX_HTTP_OK,
        item_json(pr,
                  json_pack("{s:o, s:o, s:o?, s:o?, s:o?, s:b, s:b, s:o}",
                            "target", text(link->target), "tags",
                            json_loadb((char *) tags.data, tags.len, 0, NULL),
                            "starts_at", moment(link->starts_at), "max_visits",
                            number(link->max_uses), "redirect",
                            number(link->redirect), "forward_query",
                            (int) link->forward_query, "forward_path",
                            (int) link->forward_path, "rules",
                            paste_rules_json(link->rules))));
}


static ngx_int_t
get_paste(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, send_paste);
    ngx_paste_next(pr, ngx_paste_open);

    return ngx_paste_find(pr, pr->params[0], PASTE_PASTE);
}


static ngx_int_t
send_paste(ngx_paste_request_t *pr)
{
    const paste_item_t *paste = &pr->lookup.item;

    return ngx_paste_send_in_json(
        pr,
        item_json(pr,
                  json_pack("{s:o, s:o?, s:o?, s:s, s:o, s:b, s:b}", "raw_url",
                            url_of(pr, "raw/", paste), "filename",
                            text(paste->filename), "language",
                            text(paste->language), "visibility",
                            paste_visibility_name(paste->visibility), "size",
                            number(paste->size), "burn", paste->max_uses != 0,
                            "encrypted", (int) paste->encrypted)),
        "content", "content_base64");
}


static ngx_int_t
send_long_url(ngx_paste_request_t *pr, ngx_uint_t status,
              const paste_item_t *link)
{
    return ngx_paste_send_json(pr, status,
                               json_pack("{s:o, s:o, s:o}", "id", id_of(link),
                                         "shortUrl", url_of(pr, "", link),
                                         "longUrl", text(link->target)));
}


static ngx_int_t
create_long_url(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, send_created_long_url);

    return ngx_paste_create_item(pr);
}


static ngx_int_t
send_created_long_url(ngx_paste_request_t *pr)
{
    const paste_draft_t *draft = pr->task.result;

    return send_long_url(pr, draft->status, &draft->item);
}


static ngx_int_t
get_long_url(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, send_found_long_url);
    ngx_paste_next(pr, ngx_paste_open);

    return ngx_paste_find(pr, pr->params[0], PASTE_LINK);
}


static ngx_int_t
send_found_long_url(ngx_paste_request_t *pr)
{
    return send_long_url(pr, NGX_HTTP_OK, &pr->lookup.item);
}
