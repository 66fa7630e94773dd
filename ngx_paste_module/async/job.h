/*
 * A task that runs again and again without a request, in a pool of its own
 * each time.  A run never overlaps the one before, and never keeps a worker
 * from exiting between runs.
 */

#ifndef NGX_PASTE_JOB_H
#define NGX_PASTE_JOB_H


#include "async/task.h"


typedef struct {
    ngx_paste_task_t  task;
    ngx_paste_step_pt step;
    void             *data;
    ngx_msec_t        interval;
    ngx_event_t       timer;
    unsigned          running : 1;
    unsigned          again : 1;
} ngx_paste_job_t;


/* For a worker's start.  The first run comes after delay. */
ngx_paste_job_t *ngx_paste_job_start(ngx_cycle_t *cycle, ngx_paste_step_pt step,
                                     void *data, ngx_msec_t delay,
                                     ngx_msec_t interval);

/* Runs it as soon as possible; from within a run, "there is more to do". */
void ngx_paste_job_hurry(ngx_paste_job_t *job);

#define ngx_paste_task_job(task) ((ngx_paste_job_t *) (task))


#endif
