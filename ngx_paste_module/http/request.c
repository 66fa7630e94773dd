/*
 * The driver.  It runs in the phase handler until the task first waits, and
 * from resume() after that.
 */

#include "http/body.h"
#include "http/call.h"
#include "http/response.h"
#include "http/who.h"
#include "service/revoke.h"
#include "store/shared.h"


/* How long a site's own pages may be held up by our stores. */
#define FALLTHROUGH_TIME 80


static ngx_flag_t is_ours(ngx_http_request_t *r, ngx_paste_loc_conf_t *conf);
static ngx_paste_request_t *create(ngx_http_request_t   *r,
                                   ngx_paste_loc_conf_t *conf);
static void                 cleanup(void *data);
static ngx_int_t            begin(ngx_paste_request_t *pr);
static ngx_int_t            add_slash(ngx_paste_request_t *pr);
static ngx_int_t            caught_up(ngx_paste_request_t *pr);
static ngx_int_t            dispatch(ngx_paste_request_t *pr);
static ngx_int_t            admit(ngx_paste_request_t *pr);
static ngx_int_t            identified(ngx_paste_request_t *pr);
static ngx_int_t            conclude(ngx_paste_request_t *pr);
static void                 resume(ngx_paste_task_t *task, ngx_int_t rc);
static void                 pin(ngx_paste_task_t *task, ngx_flag_t pinned);
static ngx_int_t            call_handler(ngx_paste_task_t *task, void *handler);


static const ngx_paste_task_class_t request_class = { resume, pin };


ngx_int_t
ngx_paste_request_handler(ngx_http_request_t *r)
{
    ngx_int_t             rc;
    ngx_paste_request_t  *pr;
    ngx_paste_loc_conf_t *conf;

    conf = ngx_http_get_module_loc_conf(r, ngx_http_paste_module);

    if (conf->store == NULL || !is_ours(r, conf)) {
        return NGX_DECLINED;
    }

    pr = create(r, conf);
    if (pr == NULL) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    ngx_paste_finally(pr, conclude);

    rc = ngx_paste_run(&pr->task, begin(pr));

    if (rc == NGX_DECLINED) {
        return NGX_DECLINED;
    }

    if (rc != NGX_AGAIN) {
        ngx_http_finalize_request(r, rc);
    }

    return NGX_DONE;
}


static ngx_flag_t
is_ours(ngx_http_request_t *r, ngx_paste_loc_conf_t *conf)
{
    if (r != r->main) {
        return 0;
    }

    if (conf->fallthrough) {
        return (r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD))
               && paste_str_starts(r->uri, conf->mount)
               && ngx_paste_request_of(r) == NULL;
    }

    /* "/s" is ours as well as "/s/". */

    return paste_str_starts(r->uri, conf->mount)
           || paste_str_equal(
               r->uri, paste_bytes(conf->mount.data, conf->mount.len - 1));
}


static ngx_paste_request_t *
create(ngx_http_request_t *r, ngx_paste_loc_conf_t *conf)
{
    ngx_paste_request_t *pr;
    ngx_http_cleanup_t  *cln;

    pr = ngx_pcalloc(r->pool, sizeof(ngx_paste_request_t));
    cln = ngx_http_cleanup_add(r, 0);

    if (pr == NULL || cln == NULL) {
        return NULL;
    }

    ngx_paste_task_init(&pr->task, &request_class, r->pool, r->connection->log);
    ngx_queue_init(&pr->client);

    pr->r = r;
    pr->conf = conf;
    pr->store = conf->store;
    pr->route_index = NGX_PASTE_NO_ROUTE;

    cln->handler = cleanup;
    cln->data = pr;

    ngx_http_set_ctx(r, pr, ngx_http_paste_module);

    /* Whether a client that has closed its half is served is up to the site. */

    if (!r->discard_body && !conf->fallthrough) {
        r->read_event_handler = ngx_http_test_reading;
    }

    r->write_event_handler = ngx_http_request_empty_handler;

    return pr;
}


/* Runs when the client leaves, or else when the request is freed. */

static void
cleanup(void *data)
{
    ngx_paste_request_t *pr = data;

    ngx_paste_task_detach(&pr->task);

    if (!pr->declined) {
        ngx_paste_stats_request(&pr->store->shared->stats, pr->route_index,
                                pr->r->headers_out.status, pr->lookup.source);
    }
}


ngx_paste_request_t *
ngx_paste_request_of(ngx_http_request_t *r)
{
    ngx_http_cleanup_t  *cln;
    ngx_paste_request_t *pr;

    pr = ngx_http_get_module_ctx(r, ngx_http_paste_module);

    /* An internal redirect clears the contexts, but not the cleanups. */

    for (cln = r->cleanup; pr == NULL && cln != NULL; cln = cln->next) {
        if (cln->handler == cleanup) {
            pr = cln->data;
        }
    }

    return pr;
}


static ngx_int_t
begin(ngx_paste_request_t *pr)
{
    ngx_int_t rc;
    ngx_str_t uri = pr->r->uri, mount = pr->conf->mount;

    if (uri.len < mount.len) {
        return add_slash(pr);
    }

    pr->path = paste_bytes(uri.data + mount.len, uri.len - mount.len);

    rc = ngx_paste_route_match(pr);
    if (rc != NGX_OK) {
        return rc;
    }

    if (pr->conf->fallthrough
        && ngx_paste_deadline(&pr->task, FALLTHROUGH_TIME) != NGX_OK)
    {
        return NGX_ERROR;
    }

    if (ngx_paste_revocations_are_current(pr->store)) {
        return dispatch(pr);
    }

    ngx_paste_finally(pr, caught_up);

    return ngx_paste_tail_catch_up(&pr->task, pr->store);
}


static ngx_int_t
add_slash(ngx_paste_request_t *pr)
{
    ngx_str_t mount = pr->conf->mount, query = pr->r->args;

    pr->dialect = &ngx_paste_dialect_form;

    return ngx_paste_send_redirect(
        pr, NGX_HTTP_MOVED_PERMANENTLY,
        paste_cstr(paste_format(&pr->task.memory, "%.*s%s%.*s", (int) mount.len,
                                mount.data, query.len ? "?" : "",
                                (int) query.len,
                                query.len ? (char *) query.data : "")));
}


/* Without an epoch no cache is believed, so the route may as well try. */

static ngx_int_t
caught_up(ngx_paste_request_t *pr)
{
    if (pr->task.rc != NGX_OK && ngx_paste_epoch(pr->store) != 0
        && !ngx_paste_revocations_are_current(pr->store))
    {
        return NGX_PASTE_UNAVAILABLE;
    }

    return dispatch(pr);
}


static ngx_int_t
dispatch(ngx_paste_request_t *pr)
{
    const ngx_paste_route_t *route = pr->route;

    ngx_paste_next(pr,
                   route->handler ? route->handler : ngx_paste_call_handler);

    if (route->fields != NULL || route->sql != NULL) {
        ngx_paste_next(pr, ngx_paste_bind_params);
    }

    if (route->fields == NULL) {
        return admit(pr);
    }

    /* The API refuses a caller before the body; a form may hold the key. */

    if (pr->dialect == &ngx_paste_dialect_json) {
        ngx_paste_next(pr, ngx_paste_read_input);
        return admit(pr);
    }

    ngx_paste_next(pr, admit);

    return ngx_paste_read_input(pr);
}


static ngx_int_t
admit(ngx_paste_request_t *pr)
{
    if (pr->route->access == NGX_PASTE_PUBLIC) {
        return identified(pr);
    }

    ngx_paste_next(pr, identified);

    return ngx_paste_identify(pr);
}


static ngx_int_t
identified(ngx_paste_request_t *pr)
{
    ngx_int_t rc = ngx_paste_authorize(pr, pr->route->access);

    if (rc == NGX_OK && (pr->route->flags & NGX_PASTE_RATED)) {
        return ngx_paste_charge_writes(pr, 1);
    }

    return rc;
}


/* The last step: gives what the request is to be finalized with. */

static ngx_int_t
conclude(ngx_paste_request_t *pr)
{
    ngx_int_t           rc = pr->task.rc;
    ngx_http_request_t *r = pr->r;

    (void) ngx_paste_deadline(&pr->task, 0);

    /* Once the header has gone, only a cut connection can show a failure. */

    if (pr->answered) {
        return rc == NGX_OK || !r->header_sent ? rc : NGX_ERROR;
    }

    if (rc == NGX_HTTP_REQUEST_TIME_OUT || r->connection->error) {
        return rc;
    }

    if (pr->conf->fallthrough
        && (rc == NGX_HTTP_NOT_FOUND || rc == NGX_PASTE_UNAVAILABLE))
    {
        pr->declined = 1;
        pr->store_down = rc == NGX_PASTE_UNAVAILABLE;
        pr->lookup.item.kind = 0;

        r->write_event_handler = ngx_http_core_run_phases;

        return NGX_DECLINED;
    }

    return ngx_paste_send_error(pr, rc);
}


static void
resume(ngx_paste_task_t *task, ngx_int_t rc)
{
    ngx_http_request_t *r = ngx_paste_request(task)->r;
    ngx_connection_t   *c = r->connection;

    ngx_http_set_log_request(c->log, r);

    /* Only a thread resumes a task whose client has left. */

    rc = task->detached ? NGX_ERROR : ngx_paste_run(task, rc);

    if (rc == NGX_DECLINED) {
        /* Finalizing with this code would forget the site's proxy_pass. */

        r->phase_handler++;
        ngx_http_core_run_phases(r);

    } else if (rc != NGX_AGAIN) {
        ngx_http_finalize_request(r, rc);
    }

    ngx_http_run_posted_requests(c);
}


static void
pin(ngx_paste_task_t *task, ngx_flag_t pinned)
{
    ngx_http_request_t *r = ngx_paste_request(task)->r;

    r->blocked += pinned ? 1 : -1;
}


void
ngx_paste_next(ngx_paste_request_t *pr, ngx_paste_handler_pt handler)
{
    ngx_paste_then(&pr->task, call_handler, (void *) handler);
}


void
ngx_paste_finally(ngx_paste_request_t *pr, ngx_paste_handler_pt handler)
{
    ngx_paste_catch(&pr->task, call_handler, (void *) handler);
}


static ngx_int_t
call_handler(ngx_paste_task_t *task, void *handler)
{
    return ((ngx_paste_handler_pt) handler)(ngx_paste_request(task));
}
