/*
 * One job polls, and wakes the others while there is work.  Each run takes some
 * keys, hands them to the hook, and settles them.  After a failure nothing
 * hurries, so a service that refuses is asked only as often as we poll.
 */

#include "service/hook.h"

#include "store/db.h"


#define POLL    500
#define STANDBY 3600000


typedef struct {
    ngx_paste_hook_t *hook;
    ngx_str_t         keys; /* as a text[] */
    ngx_str_t         ticket;
    ngx_flag_t        done;
} run_t;


static ngx_int_t take(ngx_paste_task_t *task, void *data);
static ngx_int_t deliver(ngx_paste_task_t *task, void *data);
static ngx_int_t settle(ngx_paste_task_t *task, void *data);
static ngx_int_t settled(ngx_paste_task_t *task, void *data);


ngx_int_t
ngx_paste_hook_start(ngx_cycle_t *cycle, ngx_paste_store_t *store,
                     ngx_paste_hook_t *hook)
{
    ngx_uint_t i;

    if (ngx_worker != 0) {
        return NGX_OK;
    }

    hook->store = store;

    for (i = 0; i < NGX_PASTE_HOOK_CALLS; i++) {
        hook->jobs[i] = ngx_paste_job_start(
            cycle, take, hook, i ? STANDBY : POLL, i ? STANDBY : POLL);
        if (hook->jobs[i] == NULL) {
            return NGX_ERROR;
        }
    }

    return NGX_OK;
}


ngx_int_t
ngx_paste_hook_answered(ngx_paste_hook_t                *hook,
                        const ngx_paste_http_response_t *response)
{
    if (ngx_paste_http_succeeded(response)) {
        return NGX_OK;
    }

    ngx_paste_health_warn(ngx_paste_http_health(hook->http),
                          "answered %ui; the call will be made again",
                          response->status);

    return NGX_PASTE_UNAVAILABLE;
}


static ngx_int_t
take(ngx_paste_task_t *task, void *data)
{
    ngx_paste_hook_t *hook = data;

    u_char    batch[8];
    ngx_str_t params[] = { hook->name, ngx_paste_db_bool(hook->purges),
                           ngx_paste_db_int8(batch, hook->batch) };

    if (ngx_exiting) {
        return NGX_OK;
    }

    ngx_paste_then(task, deliver, hook);

    return ngx_paste_db_query(
        task, hook->store, NGX_PASTE_LANE_JOB,
        "SELECT * FROM paste.take_calls($1::text, $2::bool, $3::int8)", 3,
        params);
}


static ngx_int_t
deliver(ngx_paste_task_t *task, void *data)
{
    ngx_paste_hook_t *hook = data;

    run_t               *run;
    size_t               bytes = 0;
    ngx_str_t           *keys;
    ngx_uint_t           i, count = PQntuples(task->result);
    ngx_paste_db_array_t array;

    if (count == 0) {
        return NGX_OK;
    }

    run = ngx_palloc(task->pool, sizeof(run_t));
    keys = ngx_palloc(task->pool, count * sizeof(ngx_str_t));

    if (run == NULL || keys == NULL) {
        return NGX_ERROR;
    }

    for (i = 0; i < count; i++) {
        keys[i] =
            ngx_paste_copy(task->pool, ngx_paste_db_bytes(task->result, i, 0));
        if (keys[i].data == NULL) {
            return NGX_ERROR;
        }

        bytes += keys[i].len;
    }

    run->hook = hook;
    run->ticket =
        ngx_paste_copy(task->pool, ngx_paste_db_bytes(task->result, 0, 1));

    if (run->ticket.data == NULL
        || ngx_paste_db_array(&array, task->pool, NGX_PASTE_OID_TEXT, count,
                              bytes)
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    for (i = 0; i < count; i++) {
        ngx_paste_db_array_add(&array, keys[i]);
    }

    run->keys = ngx_paste_db_array_param(&array);

    ngx_paste_catch(task, settle, run);

    return hook->handler(task, hook, keys, count);
}


static ngx_int_t
settle(ngx_paste_task_t *task, void *data)
{
    run_t *run = data;

    ngx_str_t params[] = { run->hook->name, run->keys, run->ticket,
                           ngx_paste_db_bool(task->rc == NGX_OK) };

    run->done = task->rc == NGX_OK;

    ngx_paste_then(task, settled, run);

    return ngx_paste_db_query(
        task, run->hook->store, NGX_PASTE_LANE_JOB,
        "SELECT paste.settle_calls($1::text, $2::text[], $3::uuid, $4::bool)",
        4, params);
}


static ngx_int_t
settled(ngx_paste_task_t *task, void *data)
{
    run_t *run = data;

    ngx_uint_t i;
    int64_t    dropped = ngx_paste_db_number(task->result, 0, 0);

    if (dropped) {
        ngx_log_error(NGX_LOG_ERR, task->log, 0,
                      "paste: %V: gave up on %L items after a week of failures",
                      &ngx_paste_http_health(run->hook->http)->name, dropped);
    }

    for (i = 0; run->done && i < NGX_PASTE_HOOK_CALLS; i++) {
        ngx_paste_job_hurry(run->hook->jobs[i]);
    }

    return NGX_OK;
}
