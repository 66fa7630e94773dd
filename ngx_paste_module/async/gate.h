/*
 * Lets only so many tasks at a time into a stretch that needs much memory.
 */

#ifndef NGX_PASTE_GATE_H
#define NGX_PASTE_GATE_H


#include "async/task.h"


typedef struct {
    ngx_uint_t max_inside;
    ngx_msec_t max_wait;

    ngx_uint_t  inside;
    ngx_queue_t waiters;
    ngx_event_t opening;
} ngx_paste_gate_t;


/* Waits for a place, which the task then holds until its pool is destroyed. */
ngx_int_t ngx_paste_gate_enter(ngx_paste_task_t *task, ngx_paste_gate_t *gate);


#endif
