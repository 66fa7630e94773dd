/*
 * Gates: see gate.h.
 */

#include "async/gate.h"


static ngx_int_t admitted(ngx_paste_task_t *task, void *data);
static void      leave(void *data);
static void      admit(ngx_event_t *ev);


ngx_int_t
ngx_paste_gate_enter(ngx_paste_task_t *task, ngx_paste_gate_t *gate)
{
    if (gate->opening.handler == NULL) {
        ngx_queue_init(&gate->waiters);

        gate->opening.handler = admit;
        gate->opening.data = gate;
        gate->opening.log = ngx_cycle->log;
    }

    if (gate->inside < gate->max_inside && ngx_queue_empty(&gate->waiters)) {
        return admitted(task, gate);
    }

    if (ngx_paste_deadline(task, gate->max_wait) != NGX_OK) {
        return NGX_ERROR;
    }

    ngx_paste_then(task, admitted, gate);

    return ngx_paste_wait(task, &gate->waiters);
}


static ngx_int_t
admitted(ngx_paste_task_t *task, void *data)
{
    ngx_paste_gate_t   *gate = data;
    ngx_pool_cleanup_t *cleanup;

    cleanup = ngx_pool_cleanup_add(task->pool, 0);
    if (cleanup == NULL) {
        return NGX_ERROR;
    }

    cleanup->handler = leave;
    cleanup->data = gate;

    gate->inside++;

    return ngx_paste_deadline(task, 0);
}


static void
leave(void *data)
{
    ngx_paste_gate_t *gate = data;

    /* Another request must not run inside this one's destruction. */

    gate->inside--;
    ngx_post_event(&gate->opening, &ngx_posted_events);
}


static void
admit(ngx_event_t *ev)
{
    ngx_paste_gate_t *gate = ev->data;

    while (gate->inside < gate->max_inside && !ngx_queue_empty(&gate->waiters))
    {
        ngx_paste_wake_one(&gate->waiters, NGX_OK, NULL);
    }
}
