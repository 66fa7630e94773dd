/*
 * Large bodies.  A task has one chunk in flight at a time, and each is copied
 * as it is sent, so the caller's memory is touched only by the task's steps.
 */

#include "store/body.h"

#include "async/job.h"
#include "store/db.h"
#include "store/s3.h"


#define IN_POSTGRES "pg-"
#define IN_S3       "s3-"
#define PLACE_LEN   (sizeof(IN_S3) - 1)

/* Bodies reclaimed in one run of the sweep, from each place. */
#define SWEEP_BATCH 8


typedef struct {
    ngx_paste_store_t *store;
    ngx_str_t          name;
    ngx_str_t          parts[2]; /* what is still to be sent */
    off_t              offset;
    ngx_flag_t         in_doubt; /* an object may yet appear in the bucket */
} writer_t;


typedef struct {
    ngx_paste_store_t *store;
    ngx_str_t          names[SWEEP_BATCH];
    ngx_uint_t         count;
} doomed_t;


static ngx_int_t
write_chunks(ngx_paste_task_t *task, void *data)
{
    writer_t *w = data;

    u_char     start[8];
    ngx_str_t *part, params[3];

    part = w->parts[0].len ? &w->parts[0] : &w->parts[1];

    if (part->len == 0) {
        return NGX_OK;
    }

    params[0] = w->name;
    params[1] = ngx_paste_db_int8(start, w->offset);
    params[2] =
        paste_bytes(part->data, ngx_min(part->len, NGX_PASTE_BODY_CHUNK));

    part->data += params[2].len;
    part->len -= params[2].len;
    w->offset += params[2].len;

    ngx_paste_then(task, write_chunks, w);

    return ngx_paste_db_query(
        task, w->store, NGX_PASTE_LANE_BODY,
        "SELECT paste.write_chunk($1::text, $2::int8, $3::bytea)", 3, params);
}


static ngx_int_t
object_written(ngx_paste_task_t *task, void *data)
{
    writer_t *w = data;

    w->in_doubt = 0;

    return NGX_OK;
}


static ngx_int_t
write_object(ngx_paste_task_t *task, void *data)
{
    writer_t *w = data;

    w->in_doubt = 1;

    ngx_paste_then(task, object_written, w);

    return ngx_paste_s3_put(task, w->store->s3, w->name, w->parts);
}


/* If the statement is lost, the lease just stays as it was. */

static void
change_lease(ngx_paste_store_t *store, const char *sql, ngx_str_t name)
{
    ngx_paste_pg_query_t query = { sql, 1, &name };

    (void) ngx_paste_db_send(store,
                             ngx_paste_db_lane(store, NGX_PASTE_LANE_BODY),
                             &query, NULL, NULL);
}


/*
 * This changes nothing if the body's item has been inserted.  An object in
 * doubt keeps its lease, or it could arrive after the sweep has deleted it.
 */

static void
abandon(void *data)
{
    writer_t *w = data;

    if (!w->in_doubt) {
        change_lease(w->store, "SELECT paste.abandon_body($1::text)", w->name);
    }
}


ngx_int_t
ngx_paste_body_write(ngx_paste_task_t *task, ngx_paste_store_t *store,
                     const ngx_str_t *parts, ngx_str_t *name)
{
    writer_t           *w;
    ngx_pool_cleanup_t *cleanup;

    name->len = PLACE_LEN + PASTE_TOKEN_LEN;
    name->data = ngx_pnalloc(task->pool, name->len);
    w = ngx_palloc(task->pool, sizeof(writer_t));
    cleanup = ngx_pool_cleanup_add(task->pool, 0);

    if (name->data == NULL || w == NULL || cleanup == NULL
        || !paste_token_create(name->data + PLACE_LEN))
    {
        return NGX_ERROR;
    }

    ngx_memcpy(name->data, store->s3 ? IN_S3 : IN_POSTGRES, PLACE_LEN);

    *w = (writer_t){ store, *name, { parts[0], parts[1] } };

    cleanup->handler = abandon;
    cleanup->data = w;

    ngx_paste_then(task, store->s3 ? write_object : write_chunks, w);

    return ngx_paste_db_query(task, store, NGX_PASTE_LANE_BODY,
                              "SELECT paste.begin_body($1::text)", 1, name);
}


static ngx_int_t
take_chunk(ngx_paste_task_t *task, void *data)
{
    ngx_str_t *piece = data;

    *piece = ngx_paste_db_bytes(task->result, 0, 0);

    if (piece->len == 0) {
        return ngx_paste_fail(task, NGX_PASTE_UNAVAILABLE, NULL,
                              "the paste's body is missing from the database");
    }

    task->result = piece;

    return NGX_OK;
}


ngx_int_t
ngx_paste_body_read(ngx_paste_task_t *task, ngx_paste_store_t *store,
                    ngx_str_t name, off_t offset, size_t length)
{
    u_char     numbers[2][8];
    ngx_str_t *piece, params[3];

    length = ngx_min(length, NGX_PASTE_BODY_CHUNK);

    if (ngx_paste_body_source(name) == NGX_PASTE_SOURCE_S3) {
        return store->s3
                   ? ngx_paste_s3_get(task, store->s3, name, offset, length)
                   : ngx_paste_fail(task, NGX_PASTE_UNAVAILABLE, NULL,
                                    "the paste's body is in S3, and this "
                                    "server has no \"s3\" setting");
    }

    piece = ngx_palloc(task->pool, sizeof(ngx_str_t));
    if (piece == NULL) {
        return NGX_ERROR;
    }

    params[0] = name;
    params[1] = ngx_paste_db_int8(numbers[0], offset);
    params[2] = ngx_paste_db_int8(numbers[1], length);

    ngx_paste_then(task, take_chunk, piece);

    /* Always one row, and only the chosen chunk is read from its pages. */

    return ngx_paste_db_query(
        task, store, NGX_PASTE_LANE_BODY,
        "SELECT (SELECT substr(bytes, ($2::int8 - start)::int + 1,"
        "                      $3::int8::int)"
        "        FROM (SELECT start, bytes FROM paste.body_chunks"
        "              WHERE name = $1::text AND start <= $2::int8"
        "              ORDER BY start DESC LIMIT 1) chunk)",
        3, params);
}


ngx_paste_source_t
ngx_paste_body_source(ngx_str_t name)
{
    return paste_str_starts(name, paste_str(IN_S3)) ? NGX_PASTE_SOURCE_S3
                                                    : NGX_PASTE_SOURCE_POSTGRES;
}


void
ngx_paste_body_hold(ngx_paste_store_t *store, ngx_str_t name)
{
    change_lease(store, "SELECT paste.lease_body($1::text, paste.body_lease())",
                 name);
}


void
ngx_paste_body_release(ngx_paste_store_t *store, ngx_str_t name)
{
    change_lease(store, "SELECT paste.lease_body($1::text, '0')", name);
}


static ngx_int_t delete_objects(ngx_paste_task_t *task, void *data);


static ngx_int_t
forget_object(ngx_paste_task_t *task, void *data)
{
    doomed_t *doomed = data;

    ngx_paste_then(task, delete_objects, doomed);

    return ngx_paste_db_query(
        task, doomed->store, NGX_PASTE_LANE_JOB,
        "DELETE FROM paste.loose_bodies WHERE name = $1::text", 1,
        &doomed->names[doomed->count]);
}


static ngx_int_t
delete_objects(ngx_paste_task_t *task, void *data)
{
    doomed_t *doomed = data;

    if (doomed->count == 0) {
        return NGX_OK;
    }

    ngx_paste_then(task, forget_object, doomed);

    return ngx_paste_s3_delete(task, doomed->store->s3,
                               doomed->names[--doomed->count]);
}


/* Only after success, so that a bucket that refuses is not asked in a loop. */

static ngx_int_t
hurry(ngx_paste_task_t *task, void *data)
{
    ngx_paste_job_hurry(ngx_paste_task_job(task));

    return NGX_OK;
}


static ngx_int_t
objects_doomed(ngx_paste_task_t *task, void *store)
{
    doomed_t  *doomed;
    ngx_uint_t i;

    doomed = ngx_palloc(task->pool, sizeof(doomed_t));
    if (doomed == NULL) {
        return NGX_ERROR;
    }

    doomed->store = store;
    doomed->count = ngx_min(PQntuples(task->result), SWEEP_BATCH);

    for (i = 0; i < doomed->count; i++) {
        doomed->names[i] =
            ngx_paste_copy(task->pool, ngx_paste_db_bytes(task->result, i, 0));

        if (doomed->names[i].data == NULL) {
            return NGX_ERROR;
        }
    }

    if (doomed->count == SWEEP_BATCH) {
        ngx_paste_then(task, hurry, NULL);
    }

    return delete_objects(task, doomed);
}


static ngx_int_t
chunks_swept(ngx_paste_task_t *task, void *data)
{
    ngx_paste_store_t *store = data;

    if (ngx_paste_db_number(task->result, 0, 0) == SWEEP_BATCH) {
        ngx_paste_job_hurry(ngx_paste_task_job(task));
    }

    if (store->s3 == NULL) {
        return NGX_OK;
    }

    ngx_paste_then(task, objects_doomed, store);

    return ngx_paste_db_query(
        task, store, NGX_PASTE_LANE_JOB,
        "SELECT paste.doom_objects(" ngx_value(SWEEP_BATCH) ")", 0, NULL);
}


ngx_int_t
ngx_paste_body_sweep(ngx_paste_task_t *task, void *store)
{
    ngx_paste_then(task, chunks_swept, store);

    return ngx_paste_db_query(
        task, store, NGX_PASTE_LANE_JOB,
        "SELECT paste.sweep_chunks(" ngx_value(SWEEP_BATCH) ")", 0, NULL);
}
