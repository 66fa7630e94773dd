/*
 * The API of YOURLS 1.10.  Its clients match on codes and some messages, so
 * those are its own.  It writes with GET, and therefore takes no cookie.
 */

#include "http/item.h"
#include "http/response.h"
#include "http/rounds.h"
#include "http/who.h"
#include "model/clock.h"
#include "model/slug.h"
#include "model/target.h"
#include "model/xml.h"


#define YOURLS_VERSION "1.10.0"


static json_t   *decode(paste_check_t *check, const paste_field_t *table,
                        paste_input_t *input);
static ngx_int_t refuse(ngx_paste_request_t *pr);
static ngx_int_t dispatch(ngx_paste_request_t *pr);


static const paste_field_t fields[] = {
    { "action", &paste_type_choice, PASTE_REQUIRED,
      .choices = "shorturl expand url-stats db-stats version" },
    { "signature", &paste_type_secret, .as = "key" },
    { "format", &paste_type_choice, .choices = "xml json simple" },
    { "url", &paste_type_target, .as = "target" },
    { "keyword", &paste_type_slug, .as = "slug" },
    { "title", &paste_type_text, .max = 1024 },
    { "shorturl", &paste_type_text },
    { 0 },
};

static const ngx_paste_dialect_t yourls = { decode, refuse, .no_cookies = 1 };


#define API(method)                                                            \
    method, "yourls-api.php", NGX_PASTE_GROUP_CLIENTS, NGX_PASTE_CREATOR, 0,   \
        &yourls, fields, dispatch, NGX_PASTE_CALL("yourls_totals")

const ngx_paste_route_t ngx_paste_yourls_routes[] = {
    { API(NGX_HTTP_GET) },
    { API(NGX_HTTP_POST) },
    { 0 },
};


/* As in PHP, unknown fields are ignored and the last of a name counts. */
static json_t *
decode(paste_check_t *check, const paste_field_t *table, paste_input_t *input)
{
    size_t               i;
    json_t              *object;
    paste_form_t         form;
    const paste_field_t *field;

    form.count = 0;
    check->form = true;

    if (!paste_form_urlencoded(check->pool, input->query, &form, check->error)
        || !paste_input_form(check, input, &form))
    {
        return NULL;
    }

    object = json_object();

    for (i = 0; i < form.count; i++) {
        field = paste_field_find(table, form.fields[i].name);

        if (field != NULL
            && json_object_set_new(object, field->name,
                                   paste_json_string(form.fields[i].value)))
        {
            json_decref(object);
            return paste_check_made(check, NULL);
        }
    }

    return paste_check_made(check, object);
}


/* Takes over object.  The format "simple" shows only the member so named. */
static ngx_int_t
send_result(ngx_paste_request_t *pr, ngx_uint_t status, json_t *object,
            const char *simple)
{
    json_t   *code;
    ngx_str_t format, xml;

    code = ngx_paste_keep(pr, json_sprintf("%u", (unsigned) status));

    if (ngx_paste_keep(pr, object) == NULL
        || json_object_set(object, "statusCode", code)
        || (status != NGX_HTTP_OK
            && json_object_set(object, "errorCode", code)))
    {
        return NGX_ERROR;
    }

    /* Not from args: a request that was refused has none. */
    format = paste_arg_str(pr->input ? pr->input->decoded : NULL, "format");

    if (paste_str_is(format, "json")) {
        return ngx_paste_send_json(pr, status, json_incref(object));
    }

    if (paste_str_is(format, "simple")) {
        return ngx_paste_send_text(pr, status, paste_arg_str(object, simple));
    }

    xml = paste_xml_dump(&pr->task.memory, "root", object);
    if (xml.data == NULL) {
        return NGX_ERROR;
    }

    return ngx_paste_send(pr, status, paste_str("application/xml"), xml);
}


static ngx_int_t
refuse(ngx_paste_request_t *pr)
{
    ngx_str_t      field;
    ngx_uint_t     status;
    const char    *code;
    paste_error_t *error = &pr->task.error;

    status = error->status;
    field = paste_cstr(error->field ? error->field : "");
    code = NULL;

    if (status == NGX_HTTP_UNAUTHORIZED) {
        status = NGX_HTTP_FORBIDDEN;

    } else if (paste_str_is_listed(field, paste_str("keyword slug"))) {
        status = NGX_HTTP_BAD_REQUEST;
        error->field = "keyword";
        code = "error:keyword";

    } else if (paste_str_is_listed(field, paste_str("url target"))) {
        error->field = "url";
        code = "error:nourl";
    }

    return send_result(pr, status,
                       json_pack("{ss ss* ss}", "status", "fail", "code", code,
                                 "message", ngx_paste_error_text(pr, error)),
                       "message");
}


/* NULL when memory runs out. */
static json_t *
short_url(ngx_paste_request_t *pr, ngx_str_t id)
{
    ngx_str_t url = ngx_paste_url(pr, "", id);

    return url.data ? paste_json_string(url) : NULL;
}


/* link is {keyword, url, title, date}, and perhaps clicks. */
static ngx_int_t
send_shortened(ngx_paste_request_t *pr, json_t *link, bool existed)
{
    if (link == NULL) {
        return NGX_ERROR;
    }

    /* clang-format off */
    return send_result(pr, existed ? NGX_HTTP_BAD_REQUEST : NGX_HTTP_OK,
        json_pack("{ss ss ss++ sO sO so}",
            "status", existed ? "fail" : "success",
            "code", existed ? "error:url" : "",
            "message", json_string_value(json_object_get(link, "url")), " ",
                existed ? "already exists in database" : "added to database",
            "url", link,
            "title", json_object_get(link, "title"),
            "shorturl", short_url(pr, paste_arg_str(link, "keyword"))),
        "shorturl");
    /* clang-format on */
}


static ngx_int_t
send_created(ngx_paste_request_t *pr)
{
    u_char         buf[PASTE_TIME_LEN];
    json_t        *link;
    ngx_str_t      date;
    paste_draft_t *draft = pr->task.result;

    date = paste_time_format(buf, draft->item.created_at);
    date.len = sizeof("2000-01-01 00:00:00") - 1;
    date.data[sizeof("2000-01-01") - 1] = ' ';

    /* clang-format off */
    link = json_pack("{so so so so}",
        "keyword", paste_json_string(paste_key_id(draft->item.key)),
        "url", paste_json_string(draft->item.target),
        "title", paste_json_string(draft->item.title),
        "date", paste_json_string(date));
    /* clang-format on */

    return send_shortened(pr, ngx_paste_keep(pr, link),
                          draft->status != NGX_HTTP_CREATED);
}


static ngx_int_t
create_link(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, send_created);

    return ngx_paste_create_item(pr);
}


static ngx_int_t
create_unless_found(ngx_paste_request_t *pr)
{
    json_t *link = ngx_paste_call_result(pr);

    return link ? send_shortened(pr, link, true) : create_link(pr);
}


/* Calls a function with one argument, so that the signature stays here. */
static ngx_int_t
call_with(ngx_paste_request_t *pr, const char *sql, const char *name,
          ngx_str_t value)
{
    json_t *args;

    args =
        ngx_paste_keep(pr, json_pack("{so}", name, paste_json_string(value)));

    return args ? ngx_paste_call(pr, sql, args) : NGX_ERROR;
}


static ngx_int_t
shorten(ngx_paste_request_t *pr)
{
    ngx_int_t rc;
    ngx_str_t target;

    target = paste_arg_str(pr->args, "target");

    if (target.len == 0) {
        return ngx_paste_refuse(pr, NGX_HTTP_BAD_REQUEST, "url", "is required");
    }

    if (pr->r->method == NGX_HTTP_HEAD) {
        return ngx_paste_refuse(pr, NGX_HTTP_BAD_REQUEST, "action",
                                "needs GET or POST");
    }

    rc = ngx_paste_charge_writes(pr, 1);
    if (rc != NGX_OK) {
        return rc;
    }

    /* A stranger owns nothing, and finds a duplicate by making it again. */
    if (pr->viewer.account == 0) {
        return create_link(pr);
    }

    ngx_paste_next(pr, create_unless_found);

    return call_with(pr, NGX_PASTE_CALL("yourls_duplicate"), "target", target);
}


/* The link that "shorturl" names, by its id or its whole URL. */
static ngx_int_t
find_link(ngx_paste_request_t *pr)
{
    ngx_str_t path, base, id, rest;

    path = paste_str_trim(paste_arg_str(pr->args, "shorturl"));

    base = ngx_paste_base_url(pr);
    if (base.data == NULL) {
        return NGX_ERROR;
    }

    if (paste_target_is_under(&pr->task.memory, path, base, &rest)) {
        path = rest;
    }

    if (!paste_slug_split(&pr->task.memory, path, &id, &rest)
        || !paste_slug_is_punctuation(rest))
    {
        return ngx_paste_refuse(pr, NGX_HTTP_NOT_FOUND, "shorturl",
                                "is not a short URL of this server");
    }

    return ngx_paste_find(pr, id, PASTE_LINK);
}


static ngx_int_t
send_expanded(ngx_paste_request_t *pr)
{
    paste_item_t *item = &pr->lookup.item;
    ngx_str_t     id = paste_key_id(item->key);

    /* clang-format off */
    return send_result(pr, NGX_HTTP_OK,
        json_pack("{so so so so ss}",
            "keyword", paste_json_string(id),
            "shorturl", short_url(pr, id),
            "longurl", paste_json_string(item->target),
            "title", paste_json_string(item->title),
            "message", "success"),
        "longurl");
    /* clang-format on */
}


static ngx_int_t
send_link_stats(ngx_paste_request_t *pr)
{
    json_t *link = ngx_paste_call_result(pr);

    if (json_object_set_new(link, "shorturl",
                            short_url(pr, paste_key_id(pr->lookup.item.key))))
    {
        return NGX_ERROR;
    }

    return send_result(pr, NGX_HTTP_OK,
                       json_pack("{ss sO}", "message", "success", "link", link),
                       "message");
}


static ngx_int_t
count_clicks(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, send_link_stats);

    return call_with(pr, NGX_PASTE_CALL("yourls_link_stats"), "key",
                     pr->lookup.item.key);
}


static ngx_int_t
send_totals(ngx_paste_request_t *pr)
{
    return send_result(pr, NGX_HTTP_OK,
                       json_pack("{ss sO}", "message", "success", "db-stats",
                                 ngx_paste_call_result(pr)),
                       "message");
}


static ngx_int_t
count_links(ngx_paste_request_t *pr)
{
    ngx_int_t rc;

    /* It reads all of the caller's links, so it is rationed like a write. */
    rc = ngx_paste_charge_writes(pr, 1);
    if (rc != NGX_OK) {
        return rc;
    }

    /* The signature stays here. */
    json_object_clear(pr->args);

    ngx_paste_next(pr, send_totals);

    return ngx_paste_call_rounds(pr);
}


static ngx_int_t
dispatch(ngx_paste_request_t *pr)
{
    ngx_str_t action = paste_arg_str(pr->args, "action");

    if (paste_str_is(action, "shorturl")) {
        return shorten(pr);
    }

    if (paste_str_is(action, "expand")) {
        ngx_paste_next(pr, send_expanded);
        ngx_paste_next(pr, ngx_paste_open);

        return find_link(pr);
    }

    if (paste_str_is(action, "url-stats")) {
        ngx_paste_next(pr, count_clicks);

        return find_link(pr);
    }

    if (paste_str_is(action, "db-stats")) {
        return count_links(pr);
    }

    return send_result(pr, NGX_HTTP_OK,
                       json_pack("{ss}", "version", YOURLS_VERSION), "version");
}
