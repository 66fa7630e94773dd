/*
 * The batcher: see batch.h.
 */

#include "async/batch.h"


/* Beyond either, the store is not keeping up, and tasks fail at once. */
#define MAX_QUEUED 16384
#define MAX_WAIT   2000


typedef struct {
    ngx_paste_parcel_t *parcels;
    ngx_uint_t          count;
    ngx_msec_t          since;
} ticket_t;


static void       depart(ngx_event_t *ev);
static ngx_uint_t board(ngx_paste_batch_t *batch, ngx_queue_t *passengers);
static ngx_int_t  fly(ngx_paste_batch_t *batch, ngx_queue_t *passengers,
                      ngx_uint_t count);
static ngx_uint_t arrange(ngx_paste_batch_t   *batch,
                          ngx_paste_parcel_t **parcels, ngx_uint_t count);
static int        parcel_order(const void *one, const void *two);


void
ngx_paste_batch_init(ngx_paste_batch_t *batch)
{
    ngx_queue_init(&batch->waiters);

    batch->departure.handler = depart;
    batch->departure.data = batch;
}


ngx_int_t
ngx_paste_batch_join(ngx_paste_task_t *task, ngx_paste_batch_t *batch,
                     ngx_paste_parcel_t *parcels, ngx_uint_t count)
{
    ticket_t *ticket;

    if (batch->queued + count > MAX_QUEUED) {
        return NGX_PASTE_UNAVAILABLE;
    }

    ticket = ngx_palloc(task->pool, sizeof(ticket_t));
    if (ticket == NULL) {
        return NGX_ERROR;
    }

    *ticket = (ticket_t){ parcels, count, ngx_current_msec };
    task->ticket = ticket;

    batch->queued += count;

    if (!batch->departure.posted) {
        batch->departure.log = ngx_cycle->log;
        ngx_post_event(&batch->departure, &ngx_posted_events);
    }

    return ngx_paste_wait(task, &batch->waiters);
}


void
ngx_paste_batch_landed(void *data, void *result)
{
    ngx_paste_flight_t *flight = data;
    ngx_paste_batch_t  *batch = flight->batch;

    batch->flights--;

    if (batch->departure.posted) {
        ngx_delete_posted_event(&batch->departure);
    }

    ngx_post_event(&batch->departure, batch->patient ? &ngx_posted_next_events
                                                     : &ngx_posted_events);

    ngx_paste_wake(&flight->waiters, result ? NGX_OK : NGX_PASTE_UNAVAILABLE,
                   result);
    ngx_free(flight);
}


static void
depart(ngx_event_t *ev)
{
    ngx_paste_batch_t *batch = ev->data;
    ngx_queue_t        passengers;
    ngx_uint_t         count;
    ticket_t          *first;

    while (!ngx_queue_empty(&batch->waiters)) {
        first = ((ngx_paste_task_t *) ngx_paste_first_waiter(&batch->waiters))
                    ->ticket;

        if (ngx_current_msec - first->since > MAX_WAIT) {
            batch->queued -= first->count;
            ngx_paste_wake_one(&batch->waiters, NGX_PASTE_UNAVAILABLE, NULL);
            continue;
        }

        if (batch->flights == batch->max_flights) {
            return;
        }

        count = board(batch, &passengers);

        if (fly(batch, &passengers, count) != NGX_OK) {
            ngx_paste_wake(&passengers, NGX_PASTE_UNAVAILABLE, NULL);
        }
    }

    batch->queued = 0;
}


/* Takes a flight's worth of waiters, and returns how many parcels they have. */

static ngx_uint_t
board(ngx_paste_batch_t *batch, ngx_queue_t *passengers)
{
    ngx_uint_t        count = 0;
    ngx_paste_task_t *task;

    ngx_queue_init(passengers);

    while (count < batch->max_parcels && !ngx_queue_empty(&batch->waiters)) {
        task = ngx_paste_first_waiter(&batch->waiters);
        count += ((ticket_t *) task->ticket)->count;

        ngx_queue_remove(&task->waiter);
        ngx_queue_insert_tail(passengers, &task->waiter);
    }

    batch->queued -= count;

    return count;
}


static ngx_int_t
fly(ngx_paste_batch_t *batch, ngx_queue_t *passengers, ngx_uint_t count)
{
    ngx_int_t            rc = NGX_ERROR;
    ngx_uint_t           i, n = 0;
    ngx_pool_t          *pool;
    ngx_queue_t         *q;
    ngx_paste_task_t    *task;
    ngx_paste_flight_t  *flight;
    ngx_paste_parcel_t **parcels;
    ticket_t            *ticket;

    pool = ngx_create_pool(NGX_DEFAULT_POOL_SIZE, ngx_cycle->log);
    if (pool == NULL) {
        return NGX_ERROR;
    }

    parcels = ngx_palloc(pool, count * sizeof(ngx_paste_parcel_t *));
    flight = ngx_alloc(sizeof(ngx_paste_flight_t), ngx_cycle->log);

    if (parcels != NULL && flight != NULL) {

        for (q = passengers->next; q != passengers; q = q->next) {
            task = ngx_queue_data(q, ngx_paste_task_t, waiter);
            ticket = task->ticket;

            for (i = 0; i < ticket->count; i++) {
                ticket->parcels[i].place = n;
                parcels[n++] = &ticket->parcels[i];
            }
        }

        flight->batch = batch;
        rc = batch->send(flight, pool, parcels, arrange(batch, parcels, n));
    }

    ngx_destroy_pool(pool);

    if (rc != NGX_OK) {
        ngx_free(flight);
        return NGX_ERROR;
    }

    ngx_paste_move_waiters(&flight->waiters, passengers);
    batch->flights++;

    return NGX_OK;
}


/* Sorted, two batches cannot deadlock, and equal keys are neighbours. */

static ngx_uint_t
arrange(ngx_paste_batch_t *batch, ngx_paste_parcel_t **parcels,
        ngx_uint_t count)
{
    ngx_uint_t          i, n = 0;
    ngx_paste_parcel_t *parcel;

    ngx_qsort(parcels, count, sizeof(ngx_paste_parcel_t *), parcel_order);

    for (i = 0; i < count; i++) {
        parcel = parcels[i];
        parcel->repeat = batch->share && n > 0
                         && paste_str_equal(parcel->key, parcels[n - 1]->key);

        if (!parcel->repeat) {
            parcels[n++] = parcel;
        }

        parcel->place = n - 1;
    }

    return n;
}


static int
parcel_order(const void *one, const void *two)
{
    const ngx_paste_parcel_t *a = *(ngx_paste_parcel_t *const *) one;
    const ngx_paste_parcel_t *b = *(ngx_paste_parcel_t *const *) two;
    int                       order = paste_str_order(a->key, b->key);

    /* Among equals, first come is first served. */

    return order ? order : (a->place > b->place) - (a->place < b->place);
}
