/*
 * Turns a failed task into an answer, in the form that its route's dialect
 * and the client's Accept header call for.
 */

#include "http/page.h"
#include "http/response.h"


#define RETRY_AFTER 1


typedef struct {
    ngx_uint_t  status;
    const char *title;
    const char *cause; /* where the step that failed gave none */
} status_t;


static const status_t *status_of(ngx_uint_t status);
static ngx_int_t       add_advice(ngx_paste_request_t *pr, ngx_uint_t status);
static ngx_str_t       allowed_methods(ngx_paste_request_t *pr);
static ngx_int_t       refuse_json(ngx_paste_request_t *pr);
static ngx_int_t       refuse_page(ngx_paste_request_t *pr);


const ngx_paste_dialect_t ngx_paste_dialect_json = { paste_decode_json,
                                                     refuse_json };
const ngx_paste_dialect_t ngx_paste_dialect_form = { paste_decode_form,
                                                     refuse_page };
const ngx_paste_dialect_t ngx_paste_dialect_read = { paste_decode_form_body,
                                                     refuse_page };


static const status_t statuses[] = {
    { 400, "Bad Request", "the request is malformed" },
    { 401, "Unauthorized", "this needs an account" },
    { 403, "Forbidden", "this is not allowed" },
    { 404, "Not Found", "there is no such link or paste" },
    { 405, "Method Not Allowed", "this address does not take that method" },
    { 409, "Conflict", "this conflicts with what exists" },
    { 410, "Gone", "this has been taken down" },
    { 413, "Content Too Large", "the body is too large" },
    { 429, "Too Many Requests", "there have been too many requests" },
    { 503, "Service Unavailable",
      "the store is unavailable; try again shortly" },
    { 500, "Internal Server Error", "something went wrong on the server" },
};


static const status_t *
status_of(ngx_uint_t status)
{
    const status_t *known = statuses;

    while (known->status != status && known->status != 500) {
        known++;
    }

    return known;
}


const char *
ngx_paste_status_title(ngx_uint_t status)
{
    return status_of(status)->title;
}


ngx_int_t
ngx_paste_send_error(ngx_paste_request_t *pr, ngx_int_t rc)
{
    ngx_http_request_t *r = pr->r;
    paste_error_t      *error = &pr->task.error;
    const status_t     *known = status_of(rc);

    /* All 404s are the same, so that none tells what is there. */

    if (error->status != known->status || error->cause == NULL
        || (rc == NGX_HTTP_NOT_FOUND && pr->lookup.key.len))
    {
        *error = (paste_error_t){ known->status, NULL, known->cause };
    }

    if (add_advice(pr, error->status) != NGX_OK) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    /* A body that has not been asked for never is, so it cannot be skipped. */

    if (rc == NGX_HTTP_REQUEST_ENTITY_TOO_LARGE
        || (r->headers_in.expect != NULL && !r->expect_tested))
    {
        r->expect_tested = 1;
        r->keepalive = 0;
    }

    if (r->reading_body) {
        r->keepalive = 0;
    }

    rc = pr->dialect->refuse(pr);

    return rc == NGX_OK || rc == NGX_AGAIN || pr->answered
               ? rc
               : NGX_HTTP_INTERNAL_SERVER_ERROR;
}


static ngx_int_t
add_advice(ngx_paste_request_t *pr, ngx_uint_t status)
{
    switch (status) {

    case NGX_HTTP_UNAUTHORIZED:
        return ngx_paste_add_header(pr, paste_str("WWW-Authenticate"),
                                    paste_str("Bearer"));

    case NGX_HTTP_NOT_ALLOWED:
        return ngx_paste_add_header(pr, paste_str("Allow"),
                                    allowed_methods(pr));

    case NGX_HTTP_TOO_MANY_REQUESTS:
    case NGX_HTTP_SERVICE_UNAVAILABLE:
        return ngx_paste_add_header(
            pr, paste_str("Retry-After"),
            paste_cstr(paste_format(
                &pr->task.memory, "%lld",
                (long long) ngx_max(pr->retry_after, RETRY_AFTER))));

    default:
        return NGX_OK;
    }
}


static ngx_str_t
allowed_methods(ngx_paste_request_t *pr)
{
    const char *list = "";
    ngx_uint_t  method;

    for (method = 1; method <= pr->allowed; method <<= 1) {
        if (pr->allowed & method) {
            list =
                paste_format(&pr->task.memory, "%s%s%s", list,
                             *list ? ", " : "", ngx_paste_method_name(method));
        }
    }

    return paste_cstr(list);
}


const char *
ngx_paste_error_text(ngx_paste_request_t *pr, const paste_error_t *error)
{
    return error->field ? paste_format(&pr->task.memory, "%s: %s", error->field,
                                       error->cause)
                        : error->cause;
}


json_t *
ngx_paste_error_json(ngx_paste_request_t *pr, const paste_error_t *error)
{
    return json_pack("{s:s, s:s, s:i, s:s, s:s*}", "type", "about:blank",
                     "title", ngx_paste_status_title(error->status), "status",
                     (int) error->status, "detail",
                     ngx_paste_error_text(pr, error), "field", error->field);
}


static ngx_int_t
refuse_json(ngx_paste_request_t *pr)
{
    return ngx_paste_send_json(pr, pr->task.error.status,
                               ngx_paste_error_json(pr, &pr->task.error));
}


ngx_int_t
ngx_paste_refuse_text(ngx_paste_request_t *pr)
{
    return ngx_paste_send_text(
        pr, pr->task.error.status,
        paste_cstr(paste_format(&pr->task.memory, "%s\n",
                                ngx_paste_error_text(pr, &pr->task.error))));
}


/* Beside another site a page would find none of its assets. */

static ngx_int_t
refuse_page(ngx_paste_request_t *pr)
{
    return ngx_paste_is_browser(pr) && !pr->conf->fallthrough
               ? ngx_paste_page_error(pr)
               : ngx_paste_refuse_text(pr);
}
