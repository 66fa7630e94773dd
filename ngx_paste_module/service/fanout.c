/*
 * Each batch is one transaction, and PostgreSQL alone knows what is left to do,
 * so any number of nodes may run this, and any of them may die in it.  No
 * answer depends on how far it has got.
 */

#include "async/job.h"
#include "service/fanout.h"
#include "store/db.h"


#define INTERVAL 1000


static ngx_int_t
go_on_if_busy(ngx_paste_task_t *task, void *data)
{
    if (ngx_paste_db_number(task->result, 0, 0) && !ngx_exiting) {
        ngx_paste_job_hurry(ngx_paste_task_job(task));
    }

    return NGX_OK;
}


static ngx_int_t
run_batch(ngx_paste_task_t *task, ngx_paste_store_t *store, const char *sql)
{
    ngx_paste_then(task, go_on_if_busy, NULL);

    return ngx_paste_db_query(task, store, NGX_PASTE_LANE_JOB, sql, 0, NULL);
}


static ngx_int_t
reclaim(ngx_paste_task_t *task, void *store)
{
    return run_batch(task, store, "SELECT paste.reclaim_social()");
}


static ngx_int_t
fan_out(ngx_paste_task_t *task, void *store)
{
    ngx_paste_then(task, reclaim, store);

    return run_batch(task, store, "SELECT paste.fan_out()");
}


ngx_int_t
ngx_paste_fanout_start(ngx_cycle_t *cycle, ngx_paste_store_t *store)
{
    /* Batches take turns in the database: more workers would add nothing. */

    if (!store->social || ngx_worker != 0) {
        return NGX_OK;
    }

    return ngx_paste_job_start(cycle, fan_out, store, INTERVAL, INTERVAL)
               ? NGX_OK
               : NGX_ERROR;
}
