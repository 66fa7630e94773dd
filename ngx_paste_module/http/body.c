/*
 * Reading a request's body.  nginx hands it over as it arrives, so that we can
 * refuse it part-way in our own words, and keep bodies of ordinary size out of
 * temporary files.
 */

#include "async/gate.h"
#include "http/body.h"
#include "http/item.h"
#include "http/who.h"
#include "model/form.h"


#define BUFFER_SIZE (128 * 1024L)

/* For routes that take no paste; enough for a link with all its rules. */
#define FIELDS_MAX (1024 * 1024L)
#define ARRAY_MAX  (NGX_PASTE_ARRAY_MAX * (17 * 1024L))

/* A paste may come with other fields, and grow this much when it is escaped. */
#define WRAPPING_MAX (64 * 1024L)
#define ESCAPED      3


typedef struct {
    off_t            limit;
    off_t            received;
    ngx_buf_t        buffer;
    ngx_temp_file_t *file;
} spool_t;


static off_t     limit_of(ngx_paste_request_t *pr);
static ngx_int_t too_large(ngx_paste_request_t *pr, off_t limit);
static void      readable(ngx_http_request_t *r);
static ngx_int_t read_more(ngx_paste_task_t *task, void *data);
static ngx_int_t take_place(ngx_paste_request_t *pr);
static ngx_int_t take_place_on_trust(ngx_paste_request_t *pr);
static void      yield(ngx_http_request_t *r);
static ngx_int_t unreadable(ngx_paste_request_t *pr, ngx_int_t rc);
static ngx_int_t absorb(ngx_paste_request_t *pr, spool_t *spool);
static ngx_int_t append(ngx_paste_request_t *pr, spool_t *spool, ngx_buf_t *b);
static ngx_int_t spill(ngx_paste_request_t *pr, spool_t *spool);
static ngx_int_t map_file(ngx_paste_task_t *task, void *data);
static void      unmap(void *data);


/*
 * Each request inside may hold a few copies of a large paste.  A client can
 * make its request last, so strangers have places apart from the users'.
 */
static ngx_paste_gate_t user_bodies = { .max_inside = 2, .max_wait = 30000 };
static ngx_paste_gate_t stranger_bodies = { .max_inside = 2,
                                            .max_wait = 30000 };


ngx_int_t
ngx_paste_read_body(ngx_paste_request_t *pr)
{
    ngx_int_t           rc;
    ngx_http_request_t *r = pr->r;
    spool_t            *spool;

    if (r->headers_in.content_length_n <= 0 && !r->headers_in.chunked) {
        return NGX_OK;
    }

    spool = ngx_pcalloc(r->pool, sizeof(spool_t));
    if (spool == NULL) {
        return NGX_ERROR;
    }

    spool->limit = limit_of(pr);

    if (r->headers_in.content_length_n > spool->limit) {
        return too_large(pr, spool->limit);
    }

    r->request_body_no_buffering = 1;

    rc = ngx_http_read_client_request_body(r, readable);

    if (rc >= NGX_HTTP_SPECIAL_RESPONSE) {
        return unreadable(pr, rc);
    }

    /* The phase's own hold on the request is all that we need. */

    r->main->count--;

    if (r->request_body == NULL) {
        return NGX_OK;
    }

    /* Another module's filter may make nginx read it all before it tells us. */

    if (rc == NGX_AGAIN && !r->reading_body) {
        ngx_paste_then(&pr->task, read_more, spool);
        return ngx_paste_wait(&pr->task, &pr->client);
    }

    return read_more(&pr->task, spool);
}


static off_t
limit_of(ngx_paste_request_t *pr)
{
    off_t     max_size = (off_t) pr->conf->max_size;
    ngx_str_t type = pr->input->source.content_type;

    if (!(pr->route->flags & NGX_PASTE_LARGE)) {
        return FIELDS_MAX;
    }

    if (pr->route->flags & NGX_PASTE_ARRAY) {
        return ngx_max(ARRAY_MAX, ESCAPED * max_size + WRAPPING_MAX);
    }

    if (pr->dialect == &ngx_paste_dialect_json) {
        return ESCAPED * max_size + WRAPPING_MAX;
    }

    if (pr->r->method == NGX_HTTP_PUT) {
        return max_size;
    }

    if (paste_form_is_urlencoded(type)) {
        return ESCAPED * max_size + WRAPPING_MAX;
    }

    return paste_form_is_multipart(type) ? max_size + WRAPPING_MAX : max_size;
}


static ngx_int_t
too_large(ngx_paste_request_t *pr, off_t limit)
{
    if ((pr->route->flags & (NGX_PASTE_LARGE | NGX_PASTE_ARRAY))
        == NGX_PASTE_LARGE) {
        return ngx_paste_too_large(pr);
    }

    return ngx_paste_refuse(
        pr, NGX_HTTP_REQUEST_ENTITY_TOO_LARGE, NULL,
        paste_format(&pr->task.memory,
                     "the body is larger than the limit of %lld bytes",
                     (long long) limit));
}


static void
readable(ngx_http_request_t *r)
{
    ngx_paste_wake(&ngx_paste_request_of(r)->client, NGX_OK, NULL);
}


static ngx_int_t
read_more(ngx_paste_task_t *task, void *data)
{
    spool_t             *spool = data;
    ngx_paste_request_t *pr = ngx_paste_request(task);
    ngx_http_request_t  *r = pr->r;
    ngx_int_t            rc;
    off_t                start = spool->received;

    for (;;) {
        rc = absorb(pr, spool);
        if (rc != NGX_OK) {
            return rc;
        }

        if (!r->reading_body) {
            break;
        }

        /* A fast sender yields to the worker's other requests now and then. */

        if (spool->received - start >= BUFFER_SIZE) {
            yield(r);

        } else {
            rc = ngx_http_read_unbuffered_request_body(r);

            if (rc != NGX_OK && rc != NGX_AGAIN) {
                return unreadable(pr, rc);
            }

            if (rc == NGX_OK || r->request_body->bufs != NULL) {
                continue;
            }
        }

        r->read_event_handler = readable;
        ngx_paste_then(task, read_more, spool);

        return ngx_paste_wait(task, &pr->client);
    }

    r->read_event_handler = ngx_http_test_reading;

    if (spool->file == NULL) {
        pr->input->source.body =
            paste_bytes(spool->buffer.pos, spool->received);
        return NGX_OK;
    }

    if (spill(pr, spool) != NGX_OK) {
        return NGX_PASTE_UNAVAILABLE;
    }

    /* A read would keep its place for as long as its client took. */

    if (!(pr->route->flags & NGX_PASTE_LARGE)) {
        return map_file(task, spool);
    }

    ngx_paste_then(task, map_file, spool);

    if (pr->identified) {
        return take_place(pr);
    }

    ngx_paste_finally(pr, take_place_on_trust);

    return ngx_paste_identify(pr);
}


static ngx_int_t
take_place(ngx_paste_request_t *pr)
{
    return ngx_paste_gate_enter(&pr->task,
                                pr->viewer.account && !pr->viewer.anonymous
                                    ? &user_bodies
                                    : &stranger_bodies);
}


/* The body may hold a key, so the headers do not have the last word on who. */

static ngx_int_t
take_place_on_trust(ngx_paste_request_t *pr)
{
    ngx_int_t rc = take_place(pr);

    ngx_paste_forget_viewer(pr);

    return rc;
}


/* nginx drops the timer of a full buffer, and exits once no timer is left. */

static void
yield(ngx_http_request_t *r)
{
    ngx_http_core_loc_conf_t *clcf;

    clcf = ngx_http_get_module_loc_conf(r, ngx_http_core_module);

    ngx_add_timer(r->connection->read, clcf->client_body_timeout);
    ngx_post_event(r->connection->read, &ngx_posted_next_events);
}


static ngx_int_t
unreadable(ngx_paste_request_t *pr, ngx_int_t rc)
{
    ngx_connection_t *c = pr->r->connection;

    pr->r->keepalive = 0;

    if (rc != NGX_HTTP_BAD_REQUEST) {
        return rc;
    }

    /* A client that has only stopped sending may still be listening. */

    if (c->read->eof && pr->r->http_version < NGX_HTTP_VERSION_20) {
        c->error = 0;
    }

    return ngx_paste_refuse(pr, NGX_HTTP_BAD_REQUEST, NULL,
                            "the body is cut off or malformed");
}


/* Takes what nginx has read so far, which frees its buffer for more. */

static ngx_int_t
absorb(ngx_paste_request_t *pr, spool_t *spool)
{
    ngx_int_t                rc;
    ngx_chain_t             *cl;
    ngx_http_request_body_t *rb = pr->r->request_body;

    while (rb->bufs != NULL) {
        cl = rb->bufs;
        rb->bufs = cl->next;

        rc = append(pr, spool, cl->buf);
        if (rc != NGX_OK) {
            return rc;
        }

        ngx_free_chain(pr->r->pool, cl);
    }

    return NGX_OK;
}


static ngx_int_t
append(ngx_paste_request_t *pr, spool_t *spool, ngx_buf_t *b)
{
    ngx_buf_t *buffer = &spool->buffer;
    off_t      length = pr->r->headers_in.content_length_n;
    size_t     size;

    if (spool->received + ngx_buf_size(b) > spool->limit) {
        return too_large(pr, spool->limit);
    }

    if (buffer->start == NULL) {
        size = pr->r->headers_in.chunked ? BUFFER_SIZE
                                         : ngx_min(length, BUFFER_SIZE);

        buffer->start = ngx_pnalloc(pr->r->pool, size);
        if (buffer->start == NULL) {
            return NGX_ERROR;
        }

        buffer->pos = buffer->last = buffer->start;
        buffer->end = buffer->start + size;
        buffer->temporary = 1;
    }

    while (ngx_buf_size(b) > 0) {

        if (buffer->last == buffer->end && spill(pr, spool) != NGX_OK) {
            return NGX_PASTE_UNAVAILABLE;
        }

        size = ngx_min(ngx_buf_size(b), buffer->end - buffer->last);

        if (ngx_buf_in_memory(b)) {
            ngx_memcpy(buffer->last, b->pos, size);
            b->pos += size;

        } else if (ngx_read_file(b->file, buffer->last, size, b->file_pos)
                   == (ssize_t) size)
        {
            b->file_pos += (off_t) size;

        } else {
            return NGX_ERROR;
        }

        buffer->last += size;
        spool->received += (off_t) size;
    }

    if (spool->file != NULL && ngx_max(length, spool->received) > spool->limit)
    {
        return too_large(pr, spool->limit);
    }

    return NGX_OK;
}


/* curl labels any POST as a form, but a form starts with a field's name. */

static ngx_flag_t
is_mislabelled(ngx_paste_request_t *pr, ngx_str_t start)
{
    paste_form_t  form;
    paste_error_t error;

    if (pr->dialect == &ngx_paste_dialect_json
        || !paste_form_is_urlencoded(pr->input->source.content_type))
    {
        return 0;
    }

    form.count = 0;
    start.len = ngx_min(start.len, 64);

    return !paste_form_urlencoded(&pr->task.memory,
                                  paste_str_split(&start, '&'), &form, &error)
           || form.count == 0
           || paste_field_find(pr->route->fields, form.fields[0].name) == NULL;
}


/* The file has no name from the start, so nothing can leave it behind. */

static ngx_int_t
spill(ngx_paste_request_t *pr, spool_t *spool)
{
    ngx_http_request_t       *r = pr->r;
    ngx_buf_t                *buffer = &spool->buffer;
    ngx_chain_t               chain = { buffer, NULL };
    ngx_http_core_loc_conf_t *clcf;

    if (spool->file == NULL) {
        clcf = ngx_http_get_module_loc_conf(r, ngx_http_core_module);

        spool->file = ngx_pcalloc(r->pool, sizeof(ngx_temp_file_t));
        if (spool->file == NULL) {
            return NGX_ERROR;
        }

        spool->file->file.fd = NGX_INVALID_FILE;
        spool->file->file.log = r->connection->log;
        spool->file->path = clcf->client_body_temp_path;
        spool->file->pool = r->pool;

        if (is_mislabelled(pr, paste_bytes(buffer->pos, ngx_buf_size(buffer))))
        {
            spool->limit = ngx_min(spool->limit, (off_t) pr->conf->max_size);
        }
    }

    if (ngx_write_chain_to_temp_file(spool->file, &chain)
        != ngx_buf_size(buffer)) {
        return NGX_ERROR;
    }

    spool->file->offset += ngx_buf_size(buffer);
    buffer->last = buffer->pos;

    return NGX_OK;
}


static ngx_int_t
map_file(ngx_paste_task_t *task, void *data)
{
    spool_t            *spool = data;
    ngx_str_t          *body = &ngx_paste_request(task)->input->source.body;
    ngx_pool_cleanup_t *cleanup;
    void               *mapping;

    cleanup = ngx_pool_cleanup_add(task->pool, 0);
    if (cleanup == NULL) {
        return NGX_ERROR;
    }

    mapping = mmap(NULL, spool->received, PROT_READ, MAP_PRIVATE,
                   spool->file->file.fd, 0);

    if (mapping == MAP_FAILED) {
        ngx_log_error(NGX_LOG_CRIT, task->log, ngx_errno, "mmap(%O) failed",
                      spool->received);
        return NGX_PASTE_UNAVAILABLE;
    }

    *body = paste_bytes(mapping, spool->received);

    cleanup->handler = unmap;
    cleanup->data = body;

    return NGX_OK;
}


static void
unmap(void *data)
{
    ngx_str_t *body = data;

    munmap(body->data, body->len);
}
