/*
 * Background jobs: see job.h.
 */

#include "async/job.h"


static void begin(ngx_event_t *ev);
static void resume(ngx_paste_task_t *task, ngx_int_t rc);
static void pin(ngx_paste_task_t *task, ngx_flag_t pinned);


static const ngx_paste_task_class_t job_class = { resume, pin };


ngx_paste_job_t *
ngx_paste_job_start(ngx_cycle_t *cycle, ngx_paste_step_pt step, void *data,
                    ngx_msec_t delay, ngx_msec_t interval)
{
    ngx_paste_job_t *job;

    job = ngx_pcalloc(cycle->pool, sizeof(ngx_paste_job_t));
    if (job == NULL) {
        return NULL;
    }

    job->step = step;
    job->data = data;
    job->interval = interval;

    job->timer.handler = begin;
    job->timer.data = job;
    job->timer.log = cycle->log;
    job->timer.cancelable = 1;

    ngx_add_timer(&job->timer, delay);

    return job;
}


void
ngx_paste_job_hurry(ngx_paste_job_t *job)
{
    if (job->running) {
        job->again = 1;
        return;
    }

    if (job->timer.timer_set) {
        ngx_del_timer(&job->timer);
    }

    ngx_post_event(&job->timer, &ngx_posted_events);
}


static void
begin(ngx_event_t *ev)
{
    ngx_paste_job_t *job = ev->data;
    ngx_pool_t      *pool;

    /* An exiting worker does only what it is asked for. */

    if (ev->timedout) {
        ev->timedout = 0;

        if (ngx_exiting) {
            return;
        }
    }

    pool = ngx_create_pool(1024, ev->log);
    if (pool == NULL) {
        ngx_add_timer(ev, job->interval);
        return;
    }

    job->running = 1;
    job->again = 0;

    ngx_memzero(&job->task, sizeof(ngx_paste_task_t));
    ngx_paste_task_init(&job->task, &job_class, pool, ev->log);
    ngx_paste_then(&job->task, job->step, job->data);

    resume(&job->task, NGX_OK);
}


static void
resume(ngx_paste_task_t *task, ngx_int_t rc)
{
    ngx_paste_job_t *job = ngx_paste_task_job(task);

    if (ngx_paste_run(task, rc) == NGX_AGAIN) {
        return;
    }

    ngx_paste_task_detach(task);
    ngx_destroy_pool(task->pool);

    job->running = 0;

    if (job->again) {
        ngx_paste_job_hurry(job);

    } else {
        ngx_add_timer(&job->timer, job->interval);
    }
}


static void
pin(ngx_paste_task_t *task, ngx_flag_t pinned)
{
    /* Nothing but its own end takes a job's pool away. */
}
