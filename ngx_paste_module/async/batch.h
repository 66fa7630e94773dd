/*
 * The batcher: what tasks ask for during one turn of the event loop, or while
 * earlier batches are in flight, goes out together.  An idle server adds no
 * delay.
 *
 * A task never joins a batch that has left, so its answer is never older than
 * its question.
 */

#ifndef NGX_PASTE_BATCH_H
#define NGX_PASTE_BATCH_H


#include "async/task.h"


typedef struct ngx_paste_batch_s ngx_paste_batch_t;


/* One thing asked for.  It lives in the task's pool. */
typedef struct {
    ngx_str_t  key;
    void      *data;
    ngx_uint_t place;      /* in the flight */
    unsigned   repeat : 1; /* an earlier parcel has the same place */
} ngx_paste_parcel_t;


typedef struct {
    ngx_paste_batch_t *batch;
    ngx_queue_t        waiters;
} ngx_paste_flight_t;


struct ngx_paste_batch_s {
    /*
     * Sends parcels, which are sorted by key, with ngx_paste_batch_landed() as
     * the handler and flight as its data.  pool lasts only for the call.
     */
    ngx_int_t (*send)(ngx_paste_flight_t *flight, ngx_pool_t *pool,
                      ngx_paste_parcel_t **parcels, ngx_uint_t count);
    void *data;

    ngx_uint_t max_flights;
    ngx_uint_t max_parcels; /* in a flight, unless one task brings more */
    ngx_flag_t share;       /* equal keys are sent once */

    /* A flight is dear: first read what arrived as the last was answered. */
    ngx_flag_t patient;

    ngx_queue_t waiters;
    ngx_uint_t  queued; /* parcels, counting those whose task has left */
    ngx_uint_t  flights;
    ngx_event_t departure;
};


/* The members down to patient are set by the caller. */
void ngx_paste_batch_init(ngx_paste_batch_t *batch);

/* Leaves the whole flight's answer in task->result. */
ngx_int_t ngx_paste_batch_join(ngx_paste_task_t *task, ngx_paste_batch_t *batch,
                               ngx_paste_parcel_t *parcels, ngx_uint_t count);

void ngx_paste_batch_landed(void *data, void *result);


#endif
