/*
 * The job that tails the revocation log.  The workers of an nginx take turns,
 * and any of them polls out of turn for a task that must catch up.
 */

#include "async/job.h"
#include "service/revoke.h"
#include "store/cache.h"
#include "store/migrate.h"
#include "store/shared.h"


#define POLL_INTERVAL 400

/* A migration may take far longer than a request should wait. */
#define MAX_WAIT 3000


struct ngx_paste_tail_s {
    ngx_paste_job_t *job;
    ngx_paste_poll_t poll;

    /* A poll serves only those who were waiting when it began. */
    ngx_queue_t next;
    ngx_queue_t current;
};


static ngx_int_t begin(ngx_paste_task_t *task, void *data);
static ngx_int_t read_log(ngx_paste_task_t *task, void *data);
static ngx_int_t end(ngx_paste_task_t *task, void *data);
static ngx_int_t caught_up(ngx_paste_task_t *task, void *data);


ngx_int_t
ngx_paste_tail_create(ngx_conf_t *cf, ngx_paste_store_t *store)
{
    ngx_paste_tail_t *tail;

    tail = ngx_pcalloc(cf->pool, sizeof(ngx_paste_tail_t));
    if (tail == NULL) {
        return NGX_ERROR;
    }

    tail->poll.revoked = ngx_paste_cache_forget;

    ngx_queue_init(&tail->next);

    store->tail = tail;

    return ngx_paste_poll_init(cf, store, &tail->poll);
}


ngx_int_t
ngx_paste_tail_start(ngx_cycle_t *cycle, ngx_paste_store_t *store)
{
    ngx_paste_tail_t *tail = store->tail;

    tail->job = ngx_paste_job_start(cycle, begin, tail, 0, POLL_INTERVAL);

    return tail->job ? NGX_OK : NGX_ERROR;
}


static ngx_int_t
begin(ngx_paste_task_t *task, void *data)
{
    ngx_paste_tail_t  *tail = data;
    ngx_paste_store_t *store = tail->poll.store;

    if (!ngx_paste_take_turn(&store->shared->tailed_at, POLL_INTERVAL)
        && ngx_queue_empty(&tail->next))
    {
        return NGX_OK;
    }

    ngx_paste_move_waiters(&tail->current, &tail->next);

    ngx_paste_catch(task, end, tail);
    ngx_paste_catch(task, read_log, tail);

    return ngx_paste_migrate(task, store);
}


/* After a failed migration the poll fails too, and records the attempt. */

static ngx_int_t
read_log(ngx_paste_task_t *task, void *data)
{
    ngx_paste_tail_t *tail = data;

    return ngx_paste_revocations_poll(task, &tail->poll);
}


static ngx_int_t
end(ngx_paste_task_t *task, void *data)
{
    ngx_paste_tail_t *tail = data;

    /*
     * Another worker may fare better, so the turn is given back; and cached
     * reads must not wait for a second poll to time out as well.
     */

    if (task->rc != NGX_OK) {
        tail->poll.store->shared->tailed_at = 0;
        ngx_paste_wake(&tail->next, task->rc, NULL);
    }

    ngx_paste_wake(&tail->current, task->rc, NULL);

    return NGX_OK;
}


ngx_int_t
ngx_paste_tail_catch_up(ngx_paste_task_t *task, void *store)
{
    ngx_paste_tail_t *tail = ((ngx_paste_store_t *) store)->tail;

    if (!ngx_paste_has_deadline(task)) {

        if (ngx_paste_deadline(task, MAX_WAIT) != NGX_OK) {
            return NGX_ERROR;
        }

        ngx_paste_catch(task, caught_up, NULL);
    }

    ngx_paste_job_hurry(tail->job);

    return ngx_paste_wait(task, &tail->next);
}


static ngx_int_t
caught_up(ngx_paste_task_t *task, void *data)
{
    (void) ngx_paste_deadline(task, 0);

    return task->rc;
}
