/*
 * The sweeper.  One worker of each nginx takes the turn, and goes on in small
 * transactions for as long as there is more.
 */

#include "async/job.h"
#include "service/sweep.h"
#include "store/body.h"
#include "store/db.h"
#include "store/shared.h"


typedef struct {
    ngx_paste_store_t *store;
    ngx_flag_t         unfinished;
} sweeper_t;


static ngx_int_t sweep(ngx_paste_task_t *task, void *data);
static ngx_int_t sweep_bodies(ngx_paste_task_t *task, void *store);
static ngx_int_t swept(ngx_paste_task_t *task, void *data);


ngx_int_t
ngx_paste_sweep_start(ngx_cycle_t *cycle, ngx_paste_store_t *store)
{
    sweeper_t     *sweeper;
    ngx_msec_int_t due;

    if (store->sweep == 0) {
        return NGX_OK;
    }

    sweeper = ngx_pcalloc(cycle->pool, sizeof(sweeper_t));
    if (sweeper == NULL) {
        return NGX_ERROR;
    }

    sweeper->store = store;

    /* Counted from the last sweep, or frequent reloads would put off all. */

    due = (ngx_msec_int_t) store->sweep
          - ngx_paste_since(store->shared->swept_at);

    return ngx_paste_job_start(cycle, sweep, sweeper, ngx_max(due, 0),
                               store->sweep)
               ? NGX_OK
               : NGX_ERROR;
}


static ngx_int_t
sweep(ngx_paste_task_t *task, void *data)
{
    sweeper_t         *sweeper = data;
    ngx_paste_store_t *store = sweeper->store;

    if (ngx_exiting
        || !(sweeper->unfinished
             || ngx_paste_take_turn(&store->shared->swept_at, store->sweep)))
    {
        return NGX_OK;
    }

    ngx_paste_catch(task, swept, sweeper);
    ngx_paste_then(task, sweep_bodies, store);

    return ngx_paste_db_query(task, store, NGX_PASTE_LANE_JOB,
                              "SELECT paste.sweep()", 0, NULL);
}


static ngx_int_t
sweep_bodies(ngx_paste_task_t *task, void *store)
{
    if (ngx_paste_db_number(task->result, 0, 0)) {
        ngx_paste_job_hurry(ngx_paste_task_job(task));
    }

    return ngx_paste_body_sweep(task, store);
}


static ngx_int_t
swept(ngx_paste_task_t *task, void *data)
{
    sweeper_t *sweeper = data;

    sweeper->unfinished = ngx_paste_task_job(task)->again;

    return NGX_OK;
}
