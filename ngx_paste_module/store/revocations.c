/*
 * Applying the revocation log, and judging cached values by it.
 */

#include <ngx_config.h>
#include <ngx_core.h>

#include "model/hash.h"
#include "store/db.h"
#include "store/shared.h"


/* The promise is two seconds; the rest is for a request on its way. */
#define CURRENT_FOR 1800

#define POLL_TIMEOUT 2000

/* A timeout noticed this much later is the worker's own stall. */
#define STALL_TIME 500

/* Enough for an open breaker to try the server again. */
#define RECONNECT_TIME 1000

#define SETTLE_TIME 300

/* The first row of a poll is the log's state, and the others its entries. */
enum {
    POSITION,
    NONCE,
    KEY,
    EPOCH,
    SECRET
};

#define slot_of(log, key)                                                      \
    (&(log)->slots[paste_hash(key, 0) % NGX_PASTE_REVOCATION_SLOTS])


static ngx_int_t polled(ngx_paste_task_t *task, void *data);
static void      record_failure(ngx_paste_revocations_t *log, ngx_msec_t began);
static void      restart(ngx_paste_revocations_t *log, const PGresult *rows);
static int       apply(ngx_paste_revocations_t *log, const PGresult *rows);


static const char poll_sql[] =
    "SELECT at_position, nonce, key, epoch, secret"
    " FROM paste.revocations_since($1::int8, $2::int8, $3::int8)";


/*
 * A failed poll lets the caches go on without the log, so no other work, and no
 * amount of it, may make one fail: polls have a lane to themselves.
 */

ngx_int_t
ngx_paste_poll_init(ngx_conf_t *cf, ngx_paste_store_t *store,
                    ngx_paste_poll_t *poll)
{
    static const ngx_paste_pg_limits_t limits = { .connections = 1,
                                                  .pipeline = 1,
                                                  .max_queries = 1,
                                                  .timeout = POLL_TIMEOUT };

    poll->store = store;
    poll->lane = ngx_paste_pg_lane(cf, store->postgres, &limits);

    return poll->lane ? NGX_OK : NGX_ERROR;
}


ngx_int_t
ngx_paste_revocations_poll(ngx_paste_task_t *task, ngx_paste_poll_t *poll)
{
    ngx_paste_shared_t      *shared = poll->store->shared;
    ngx_paste_revocations_t *log = &shared->revocations;
    u_char                   numbers[3][8];
    ngx_str_t                params[3];
    ngx_paste_pg_query_t     query = { poll_sql, 3, params };
    ngx_paste_op_t          *op;

    poll->began = ngx_current_msec;

    ngx_shmtx_lock(shared->mutex);

    poll->epoch = log->epoch;

    params[0] = ngx_paste_db_int8(numbers[0], (int64_t) poll->epoch);
    params[1] = ngx_paste_db_int8(numbers[1], log->cursor);
    params[2] = ngx_paste_db_int8(numbers[2], log->nonce);

    ngx_shmtx_unlock(shared->mutex);

    ngx_paste_catch(task, polled, poll);

    op = shared->migrated ? ngx_paste_op(task) : NULL;
    if (op == NULL) {
        return NGX_ERROR;
    }

    return ngx_paste_await(task, op,
                           ngx_paste_db_send(poll->store, poll->lane, &query,
                                             ngx_paste_op_done, op));
}


static ngx_int_t
polled(ngx_paste_task_t *task, void *data)
{
    ngx_paste_poll_t        *poll = data;
    ngx_paste_shared_t      *shared = poll->store->shared;
    ngx_paste_revocations_t *log = &shared->revocations;
    const PGresult          *rows = task->result;
    uint64_t                 epoch;
    int                      news;

    if (task->rc != NGX_OK
        && ngx_paste_since(poll->began) > POLL_TIMEOUT + STALL_TIME)
    {
        return ngx_paste_revocations_poll(task, poll);
    }

    if (task->rc != NGX_OK || PQntuples(rows) == 0
        || PQgetlength(rows, 0, SECRET) != PASTE_HASH_LEN)
    {
        record_failure(log, poll->began);
        return NGX_PASTE_UNAVAILABLE;
    }

    epoch = (uint64_t) ngx_paste_db_number(rows, 0, EPOCH);

    ngx_shmtx_lock(shared->mutex);

    /* Another worker's poll has moved to a new epoch since this one began. */

    if (log->epoch != poll->epoch && log->epoch != epoch) {
        ngx_shmtx_unlock(shared->mutex);
        return ngx_paste_revocations_poll(task, poll);
    }

    if (log->epoch != epoch) {
        restart(log, rows);
    }

    news = apply(log, rows);
    log->epoch = epoch;

    if (log->polled_at == 0
        || ngx_paste_since(poll->began) < ngx_paste_since(log->polled_at))
    {
        log->polled_at = poll->began;
        log->checked_at = poll->began;
        log->tried_at = poll->began;
    }

    ngx_shmtx_unlock(shared->mutex);

    for (/* void */; poll->epoch == epoch && news < PQntuples(rows); news++) {
        poll->revoked(poll->store, ngx_paste_db_bytes(rows, news, KEY));
    }

    return NGX_OK;
}


/* After a stall a breaker may be open for an outage that is long over. */

static void
record_failure(ngx_paste_revocations_t *log, ngx_msec_t began)
{
    if ((ngx_msec_int_t) (began - log->tried_at) >= CURRENT_FOR) {
        log->woke_at = began;
    }

    log->tried_at = ngx_current_msec;

    if (ngx_paste_since(log->woke_at) >= RECONNECT_TIME) {
        log->checked_at = ngx_current_msec;
    }
}


/* Nothing is believed until apply() is done and the epoch is set again. */

static void
restart(ngx_paste_revocations_t *log, const PGresult *rows)
{
    ngx_uint_t i;

    log->epoch = 0;
    log->cursor = 0;
    log->nonce = 0;
    log->floor = 0;
    log->settled = 0;

    for (i = 0; i < NGX_PASTE_REVOCATION_SLOTS; i++) {
        atomic_store_explicit(&log->slots[i], 0, memory_order_relaxed);
    }

    ngx_memcpy(log->secret, PQgetvalue(rows, 0, SECRET), PASTE_HASH_LEN);
}


/* Returns the first row that had not been applied before. */

static int
apply(ngx_paste_revocations_t *log, const PGresult *rows)
{
    int     row, news = 1;
    int64_t position = log->cursor;

    while (news < PQntuples(rows)
           && ngx_paste_db_number(rows, news, POSITION) <= position)
    {
        news++;
    }

    for (row = news; row < PQntuples(rows); row++) {

        /* After a gap anything older may have been revoked. */

        if (ngx_paste_db_number(rows, row, POSITION) != ++position) {
            position = ngx_paste_db_number(rows, row, POSITION);
            log->floor = position - 1;
        }

        *slot_of(log, ngx_paste_db_bytes(rows, row, KEY)) = position;
    }

    if (ngx_paste_db_number(rows, 0, POSITION) > position) {
        position = ngx_paste_db_number(rows, 0, POSITION);
        log->floor = position;
    }

    if (position > log->cursor) {
        log->nonce = ngx_paste_db_number(rows, 0, NONCE);
        log->cursor = position;
    }

    if (log->epoch == 0) {
        log->settled = log->settling = position;
        log->settling_since = ngx_current_msec;

    } else if (ngx_paste_since(log->settling_since) >= SETTLE_TIME) {
        log->settled = log->settling;
        log->settling = position;
        log->settling_since = ngx_current_msec;
    }

    return news;
}


ngx_flag_t
ngx_paste_revocations_are_current(ngx_paste_store_t *store)
{
    ngx_paste_revocations_t *log = &store->shared->revocations;

    return log->epoch != 0 && ngx_paste_since(log->checked_at) < CURRENT_FOR;
}


uint64_t
ngx_paste_epoch(ngx_paste_store_t *store)
{
    return store->shared->revocations.epoch;
}


paste_stamp_t
ngx_paste_stamp(ngx_paste_store_t *store)
{
    return (paste_stamp_t){ store->shared->revocations.settled,
                            ngx_paste_now() + (int64_t) store->cache_ttl };
}


ngx_flag_t
ngx_paste_stamp_holds(ngx_paste_store_t *store, ngx_str_t key,
                      const paste_stamp_t *stamp)
{
    /* A position beyond the cursor is of a history that we do not know. */

    return stamp->deadline > ngx_paste_now()
           && stamp->position <= store->shared->revocations.cursor
           && ngx_paste_position_holds(store, key, stamp->position);
}


ngx_flag_t
ngx_paste_position_holds(ngx_paste_store_t *store, ngx_str_t key,
                         int64_t position)
{
    ngx_paste_revocations_t *log = &store->shared->revocations;

    return log->epoch != 0
           && (position >= log->cursor
               || (position >= log->floor && position >= *slot_of(log, key)));
}
