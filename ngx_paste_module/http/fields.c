/*
 * Decodes and checks a request's fields; on a thread, if there are many bytes.
 */

#include "async/thread.h"
#include "http/body.h"


/* jansson takes about a third of a millisecond for this much. */
#define MAX_ON_LOOP (32 * 1024L)


static ngx_int_t body_read(ngx_paste_request_t *pr);
static ngx_int_t decode(const paste_pool_t *pool, void *data);
static bool      check_elements(ngx_paste_request_t *pr, paste_check_t *check);
static void      release(void *data);


ngx_int_t
ngx_paste_read_input(ngx_paste_request_t *pr)
{
    ngx_http_request_t *r = pr->r;
    ngx_paste_input_t  *input;
    ngx_pool_cleanup_t *cleanup;

    input = ngx_pcalloc(r->pool, sizeof(ngx_paste_input_t));
    cleanup = ngx_pool_cleanup_add(r->pool, 0);

    if (input == NULL || cleanup == NULL) {
        return NGX_ERROR;
    }

    pr->input = input;

    cleanup->handler = release;
    cleanup->data = pr;

    input->policy =
        (paste_policy_t){ pr->conf->schemes, ngx_paste_base_url(pr),
                          pr->conf->max_size, ngx_paste_route_is_reserved,
                          pr->conf->fallthrough };

    if (input->policy.base_url.data == NULL) {
        return NGX_ERROR;
    }

    input->source.query = r->args;

    if (r->headers_in.content_type != NULL) {
        input->source.content_type = r->headers_in.content_type->value;
    }

    ngx_paste_next(pr, body_read);

    return ngx_paste_read_body(pr);
}


static ngx_int_t
body_read(ngx_paste_request_t *pr)
{
    return pr->input->source.body.len > MAX_ON_LOOP
               ? ngx_paste_offload(&pr->task, decode, pr)
               : decode(&pr->task.memory, pr);
}


static ngx_int_t
decode(const paste_pool_t *pool, void *data)
{
    ngx_paste_request_t *pr = data;
    ngx_paste_input_t   *input = pr->input;
    paste_error_t       *error = &pr->task.error;
    paste_check_t        check = { pool, &input->policy, error };
    bool                 valid = false;

    input->decoded =
        pr->dialect->decode(&check, pr->route->fields, &input->source);

    if (json_is_array(input->decoded) && (pr->route->flags & NGX_PASTE_ARRAY)) {
        valid = check_elements(pr, &check);

    } else if (input->decoded != NULL) {
        pr->args =
            paste_fields_check(&check, pr->route->fields, input->decoded);
        valid = pr->args != NULL;
    }

    /*
     * Unchecked JSON may take 80 times its text, and a client can make its
     * request last.  Only a form is shown again.
     */

    if (pr->args == NULL && pr->dialect == &ngx_paste_dialect_json) {
        json_decref(input->decoded);
        input->decoded = NULL;
    }

    return valid           ? NGX_OK
           : error->status ? (ngx_int_t) error->status
                           : NGX_ERROR;
}


/* A bad element does not fail its neighbours. */

static bool
check_elements(ngx_paste_request_t *pr, paste_check_t *check)
{
    ngx_paste_input_t   *input = pr->input;
    ngx_paste_element_t *element;
    size_t               count = json_array_size(input->decoded);

    if (count == 0 || count > NGX_PASTE_ARRAY_MAX) {
        return paste_invalid(check->error,
                             "an array must have 1 to " ngx_value(
                                 NGX_PASTE_ARRAY_MAX) " elements");
    }

    input->elements =
        paste_alloc(check->pool, count * sizeof(ngx_paste_element_t));
    if (input->elements == NULL) {
        return paste_no_memory(check->error);
    }

    input->checked = json_array();

    for (/* void */; input->nelements < count; input->nelements++) {
        element = &input->elements[input->nelements];
        element->error = (paste_error_t){ 0 };

        check->error = &element->error;
        element->args = paste_fields_check(
            check, pr->route->fields,
            json_array_get(input->decoded, input->nelements));

        if (element->args != NULL
            && json_array_append_new(input->checked, element->args) != 0)
        {
            return paste_no_memory(&pr->task.error);
        }
    }

    return true;
}


static void
release(void *data)
{
    ngx_paste_request_t *pr = data;

    json_decref(pr->args);
    json_decref(pr->input->checked);
    json_decref(pr->input->decoded);
}
