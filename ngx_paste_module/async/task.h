/*
 * The one async primitive.
 *
 * A task is a request's or a background job's flow of control: a stack of the
 * steps still to run.  A step returns
 *
 *     NGX_OK      go on with the step on top of the stack;
 *     NGX_AGAIN   the task now waits, and ngx_paste_wake() will go on;
 *     other       a failure (an HTTP status, or NGX_ERROR): steps are dropped
 *                 down to the first that catches.
 *
 * So a caller never asks whether its callee finished at once or had to wait:
 *
 *     ngx_paste_then(task, use_rows, data);
 *     return ngx_paste_db_query(task, ...);
 *
 * What a task waits for lives outside its pool and knows it only as a link in
 * a queue of waiters.  When the client leaves the link is removed, and the
 * operation ends with nobody to tell.
 */

#ifndef NGX_PASTE_TASK_H
#define NGX_PASTE_TASK_H


#include <ngx_config.h>
#include <ngx_core.h>
#include <ngx_event.h>

#include "model/str.h"


#define NGX_PASTE_TASK_DEPTH 12

/* A store failed or is overloaded. */
#define NGX_PASTE_UNAVAILABLE 503


typedef struct ngx_paste_task_s ngx_paste_task_t;

typedef ngx_int_t (*ngx_paste_step_pt)(ngx_paste_task_t *task, void *data);


typedef struct {
    ngx_paste_step_pt step;
    void             *data;
} ngx_paste_frame_t;


/* What differs between a request and a job. */
typedef struct {
    /* Calls ngx_paste_run(), and disposes of the task if that ends it. */
    void (*resume)(ngx_paste_task_t *task, ngx_int_t rc);

    /* Keeps the pool alive, whatever the client does, while a thread runs. */
    void (*pin)(ngx_paste_task_t *task, ngx_flag_t pinned);
} ngx_paste_task_class_t;


struct ngx_paste_task_s {
    const ngx_paste_task_class_t *class;

    ngx_pool_t  *pool;
    paste_pool_t memory; /* the same pool, for model/ */
    ngx_log_t   *log;

    ngx_int_t     rc;     /* for a step that catches: how things went */
    void         *result; /* of the last wait; valid until the next one */
    paste_error_t error;

    ngx_queue_t  waiter;
    void        *ticket; /* what it waits with, for the owner of the queue */
    ngx_event_t *deadline;
    unsigned     detached : 1;

    ngx_uint_t        depth;
    ngx_uint_t        catches; /* a bit for each frame */
    ngx_paste_frame_t stack[NGX_PASTE_TASK_DEPTH];
};


/* One operation that a task waits for, as the data of its handler. */
typedef struct {
    ngx_queue_t waiters;
} ngx_paste_op_t;


/* task must be zeroed. */
void ngx_paste_task_init(ngx_paste_task_t *task,
                         const ngx_paste_task_class_t *class, ngx_pool_t *pool,
                         ngx_log_t *log);

/* Stops waiting, for good; called before the pool goes. */
void ngx_paste_task_detach(ngx_paste_task_t *task);

/* Runs steps until one waits (NGX_AGAIN) or none is left. */
ngx_int_t ngx_paste_run(ngx_paste_task_t *task, ngx_int_t rc);

/* Pushes a step, to run if what follows succeeds; or, to catch, in any case. */
void ngx_paste_then(ngx_paste_task_t *task, ngx_paste_step_pt step, void *data);
void ngx_paste_catch(ngx_paste_task_t *task, ngx_paste_step_pt step,
                     void *data);

/* Records why, and returns status. */
ngx_int_t ngx_paste_fail(ngx_paste_task_t *task, ngx_uint_t status,
                         const char *field, const char *cause);

/* Joins waiters and returns NGX_AGAIN, unless the deadline has passed. */
ngx_int_t ngx_paste_wait(ngx_paste_task_t *task, ngx_queue_t *waiters);

/* Resumes the first of waiters, or all of them, here and now. */
void ngx_paste_wake_one(ngx_queue_t *waiters, ngx_int_t rc, void *result);
void ngx_paste_wake(ngx_queue_t *waiters, ngx_int_t rc, void *result);

/* Moves all the waiters of from to the empty queue to. */
void ngx_paste_move_waiters(ngx_queue_t *to, ngx_queue_t *from);

#define ngx_paste_first_waiter(waiters)                                        \
    ngx_queue_data(ngx_queue_head(waiters), ngx_paste_task_t, waiter)

/* In ms, fails the task's wait and any that follows; 0 lifts the deadline. */
ngx_int_t ngx_paste_deadline(ngx_paste_task_t *task, ngx_msec_t ms);

#define ngx_paste_has_deadline(task) ((task)->deadline != NULL)


/*
 * Lets a task wait for anything that reports through a callback:
 *
 *     op = ngx_paste_op(task);
 *     return ngx_paste_await(task, op, op ? send(..., ngx_paste_op_done, op)
 *                                         : NGX_ERROR);
 *
 * A NULL result, or a send that fails, is NGX_PASTE_UNAVAILABLE.
 */
ngx_paste_op_t *ngx_paste_op(ngx_paste_task_t *task);
ngx_int_t       ngx_paste_await(ngx_paste_task_t *task, ngx_paste_op_t *op,
                                ngx_int_t sent);
void            ngx_paste_op_done(void *op, void *result);


paste_pool_t ngx_paste_model_pool(ngx_pool_t *pool);

/* A copy in pool, with a NUL after it; data is NULL when memory runs out. */
ngx_str_t ngx_paste_copy(ngx_pool_t *pool, ngx_str_t s);


/* Milliseconds since 1970, as of this turn of the event loop. */
static ngx_inline int64_t
ngx_paste_now(void)
{
    ngx_time_t *now = ngx_timeofday();

    return (int64_t) now->sec * 1000 + (int64_t) now->msec;
}


#endif
