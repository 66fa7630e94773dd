/*
 * The read routes: following a link, and a paste's page and bytes.
 */

#include "http/call.h"
#include "http/item.h"
#include "http/page.h"
#include "http/response.h"
#include "model/rules.h"
#include "model/target.h"
#include "service/visits.h"


static ngx_int_t visit(ngx_paste_request_t *pr);
static ngx_int_t show(ngx_paste_request_t *pr);
static ngx_int_t redirect(ngx_paste_request_t *pr);
static ngx_int_t describe_visitor(ngx_paste_request_t *pr,
                                  paste_visitor_t     *visitor);
static ngx_int_t raw(ngx_paste_request_t *pr);


static const paste_field_t password_fields[] = {
    { "password", &paste_type_secret, .max = 1024 },
    { 0 },
};


#define READ NGX_PASTE_GROUP_READ, NGX_PASTE_PUBLIC, 0, &ngx_paste_dialect_read

#define DELETE                                                                 \
    NGX_PASTE_GROUP_CLIENTS, NGX_PASTE_ANYONE,                                 \
        NGX_PASTE_RATED | NGX_PASTE_REVOKES, &ngx_paste_dialect_read,          \
        .sql = NGX_PASTE_CALL("delete_item"), .status = NGX_HTTP_NO_CONTENT


const ngx_paste_route_t ngx_paste_read_routes[] = {
    { NGX_HTTP_GET, "{id...}", READ, NULL, visit, .status = 302,
      .summary = "Follow a link, or show a paste's page" },

    { NGX_HTTP_POST, "{id...}", READ, password_fields, visit, .status = 303,
      .summary = "The same, with a password or burning the paste" },

    { NGX_HTTP_DELETE, "{id}", DELETE, .summary = "Delete a link or a paste" },

    { NGX_HTTP_GET, "raw/{id...}", READ, NULL, raw,
      .summary = "Read a paste's bytes" },

    { NGX_HTTP_POST, "raw/{id...}", READ, password_fields, raw,
      .summary = "The same, with a password or burning the paste" },

    { NGX_HTTP_DELETE, "raw/{id}", DELETE, .summary = "Delete a paste" },

    { 0 },
};


static ngx_int_t
visit(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, show);

    return ngx_paste_find(pr, pr->params[0], 0);
}


static ngx_int_t
show(ngx_paste_request_t *pr)
{
    if (pr->lookup.item.kind == PASTE_PASTE) {
        ngx_paste_next(pr, ngx_paste_page_paste);

    } else if (ngx_paste_is_preview(pr->suffix)) {
        return ngx_paste_page_preview(pr);

    } else {
        ngx_paste_next(pr, redirect);
    }

    return ngx_paste_open(pr);
}


static ngx_int_t
redirect(ngx_paste_request_t *pr)
{
    ngx_http_request_t *r = pr->r;
    const paste_item_t *link = &pr->lookup.item;
    ngx_str_t           target = link->target, path = { 0 }, query = { 0 };
    ngx_uint_t          status =
        link->redirect ? (ngx_uint_t) link->redirect : pr->conf->redirect;
    paste_visitor_t   visitor = { 0 };
    ngx_paste_visit_t counted;
    ngx_int_t         rc;

    if (describe_visitor(pr, &visitor) != NGX_OK
        || ngx_paste_cacheable(pr) != NGX_OK)
    {
        return NGX_ERROR;
    }

    if (link->rules.len) {
        visitor.languages = ngx_paste_header(r, paste_str("accept-language"));
        target = paste_rules_choose(link->rules, &visitor,
                                    (uint32_t) ngx_random(), target);
    }

    if (link->forward_path && pr->suffix.len > 1 && pr->suffix.data[0] == '/') {
        path = pr->suffix;
    }

    if (link->forward_query) {
        query = r->args;
    }

    if (path.len || query.len) {
        target = paste_target_forward(&pr->task.memory, target, path, query);
    }

    /* After a 307 or 308 a browser would send the password on to the target. */

    if (r->method == NGX_HTTP_POST) {
        status = NGX_HTTP_SEE_OTHER;
    }

    if (!pr->conf->visits || r->method == NGX_HTTP_HEAD) {
        return ngx_paste_send_redirect(pr, status, target);
    }

    ngx_paste_visit_begin(&counted, pr->store, link, &visitor);
    rc = ngx_paste_send_redirect(pr, status, target);
    ngx_paste_visit_count(&counted);

    return rc;
}


static ngx_int_t
describe_visitor(ngx_paste_request_t *pr, paste_visitor_t *visitor)
{
    ngx_http_request_t *r = pr->r;

    if (r->headers_in.user_agent != NULL) {
        visitor->agent = r->headers_in.user_agent->value;
    }

    if (r->headers_in.referer != NULL) {
        visitor->referrer = r->headers_in.referer->value;
    }

    return pr->conf->country
               ? ngx_http_complex_value(r, pr->conf->country, &visitor->country)
               : NGX_OK;
}


static ngx_int_t
raw(ngx_paste_request_t *pr)
{
    pr->lookup.gzip = ngx_paste_wants_gzip(pr);

    ngx_paste_next(pr, ngx_paste_send_raw);
    ngx_paste_next(pr, ngx_paste_open);

    return ngx_paste_find(pr, pr->params[0], PASTE_PASTE);
}
