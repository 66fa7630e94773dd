/*
 * Tasks, and waiting: see task.h.
 */

#include "async/task.h"


static void  push(ngx_paste_task_t *task, ngx_paste_step_pt step, void *data,
                  ngx_uint_t catches);
static void  stop_waiting(ngx_paste_task_t *task);
static void  deadline_passed(ngx_event_t *ev);
static void *pool_alloc(void *pool, size_t size);


void
ngx_paste_task_init(ngx_paste_task_t *task, const ngx_paste_task_class_t *class,
                    ngx_pool_t *pool, ngx_log_t *log)
{
    task->class = class;
    task->pool = pool;
    task->memory = ngx_paste_model_pool(pool);
    task->log = log;

    ngx_queue_init(&task->waiter);
}


void
ngx_paste_task_detach(ngx_paste_task_t *task)
{
    task->detached = 1;

    stop_waiting(task);
    (void) ngx_paste_deadline(task, 0);
}


ngx_int_t
ngx_paste_run(ngx_paste_task_t *task, ngx_int_t rc)
{
    ngx_paste_frame_t *frame;

    while (rc != NGX_AGAIN && task->depth > 0) {
        frame = &task->stack[--task->depth];

        if (rc == NGX_OK || (task->catches >> task->depth & 1)) {
            task->rc = rc;
            rc = frame->step(task, frame->data);
        }
    }

    return rc;
}


void
ngx_paste_then(ngx_paste_task_t *task, ngx_paste_step_pt step, void *data)
{
    push(task, step, data, 0);
}


void
ngx_paste_catch(ngx_paste_task_t *task, ngx_paste_step_pt step, void *data)
{
    push(task, step, data, 1);
}


static void
push(ngx_paste_task_t *task, ngx_paste_step_pt step, void *data,
     ngx_uint_t catches)
{
    /* The depth follows from the code alone, never from a request. */

    if (task->depth == NGX_PASTE_TASK_DEPTH) {
        ngx_log_error(NGX_LOG_ALERT, task->log, 0, "paste: too many steps");
        return;
    }

    task->catches &= ~((ngx_uint_t) 1 << task->depth);
    task->catches |= catches << task->depth;
    task->stack[task->depth++] = (ngx_paste_frame_t){ step, data };
}


ngx_int_t
ngx_paste_fail(ngx_paste_task_t *task, ngx_uint_t status, const char *field,
               const char *cause)
{
    task->error = (paste_error_t){ status, field, cause };

    return (ngx_int_t) status;
}


ngx_int_t
ngx_paste_wait(ngx_paste_task_t *task, ngx_queue_t *waiters)
{
    if (task->deadline != NULL && task->deadline->timedout) {
        return NGX_PASTE_UNAVAILABLE;
    }

    ngx_queue_insert_tail(waiters, &task->waiter);

    return NGX_AGAIN;
}


static void
stop_waiting(ngx_paste_task_t *task)
{
    ngx_queue_remove(&task->waiter);
    ngx_queue_init(&task->waiter);
}


void
ngx_paste_wake_one(ngx_queue_t *waiters, ngx_int_t rc, void *result)
{
    ngx_paste_task_t *task;

    if (ngx_queue_empty(waiters)) {
        return;
    }

    task = ngx_paste_first_waiter(waiters);

    stop_waiting(task);

    task->result = result;
    task->class->resume(task, rc);
}


void
ngx_paste_wake(ngx_queue_t *waiters, ngx_int_t rc, void *result)
{
    ngx_queue_t woken;

    /* A task that joins waiters again is left for the next time. */

    ngx_paste_move_waiters(&woken, waiters);

    while (!ngx_queue_empty(&woken)) {
        ngx_paste_wake_one(&woken, rc, result);
    }
}


void
ngx_paste_move_waiters(ngx_queue_t *to, ngx_queue_t *from)
{
    ngx_queue_init(to);

    if (!ngx_queue_empty(from)) {
        ngx_queue_add(to, from);
        ngx_queue_init(from);
    }
}


ngx_int_t
ngx_paste_deadline(ngx_paste_task_t *task, ngx_msec_t ms)
{
    if (task->deadline != NULL && task->deadline->timer_set) {
        ngx_del_timer(task->deadline);
    }

    if (ms == 0) {
        task->deadline = NULL;
        return NGX_OK;
    }

    task->deadline = ngx_pcalloc(task->pool, sizeof(ngx_event_t));
    if (task->deadline == NULL) {
        return NGX_ERROR;
    }

    task->deadline->handler = deadline_passed;
    task->deadline->data = task;
    task->deadline->log = ngx_cycle->log;

    ngx_add_timer(task->deadline, ms);

    return NGX_OK;
}


static void
deadline_passed(ngx_event_t *ev)
{
    ngx_paste_task_t *task = ev->data;

    /* A task whose work is on a thread is in no queue, and must wait on. */

    if (!ngx_queue_empty(&task->waiter)) {
        stop_waiting(task);
        task->class->resume(task, NGX_PASTE_UNAVAILABLE);
    }
}


ngx_paste_op_t *
ngx_paste_op(ngx_paste_task_t *task)
{
    ngx_paste_op_t *op;

    op = ngx_alloc(sizeof(ngx_paste_op_t), task->log);

    if (op != NULL) {
        ngx_queue_init(&op->waiters);
    }

    return op;
}


ngx_int_t
ngx_paste_await(ngx_paste_task_t *task, ngx_paste_op_t *op, ngx_int_t sent)
{
    if (sent != NGX_OK) {
        ngx_free(op);
        return NGX_PASTE_UNAVAILABLE;
    }

    return ngx_paste_wait(task, &op->waiters);
}


void
ngx_paste_op_done(void *op, void *result)
{
    ngx_paste_wake(&((ngx_paste_op_t *) op)->waiters,
                   result ? NGX_OK : NGX_PASTE_UNAVAILABLE, result);
    ngx_free(op);
}


paste_pool_t
ngx_paste_model_pool(ngx_pool_t *pool)
{
    return (paste_pool_t){ pool_alloc, pool };
}


static void *
pool_alloc(void *pool, size_t size)
{
    return ngx_palloc(pool, size);
}


ngx_str_t
ngx_paste_copy(ngx_pool_t *pool, ngx_str_t s)
{
    u_char *copy;

    copy = ngx_pnalloc(pool, s.len + 1);
    if (copy == NULL) {
        return paste_bytes(NULL, 0);
    }

    if (s.len) {
        ngx_memcpy(copy, s.data, s.len);
    }

    copy[s.len] = '\0';

    return paste_bytes(copy, s.len);
}
