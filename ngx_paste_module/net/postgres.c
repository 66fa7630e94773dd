/*
 * Lanes and the breaker.
 *
 * A query joins its lane's queue, and is given to a connection at the end of
 * the event loop's turn: after we have heard of any connection that closed,
 * and never while a handler runs.
 *
 * Only a failure to connect opens the breaker.  A connection that falls silent
 * starts a probe, which is a connection made for no other purpose; and probes
 * go on for as long as the breaker is open.
 */

#include "net/postgres_private.h"


/* How long a lane leaves a live server alone that would not let it in. */
#define REFUSED_PAUSE 250


static void
init_event(ngx_event_t *ev, ngx_conf_t *cf, ngx_event_handler_pt handler,
           void *data)
{
    ev->handler = handler;
    ev->data = data;
    ev->log = &cf->cycle->new_log;
    ev->cancelable = 1;
}


static void
cancel_event(ngx_event_t *ev)
{
    if (ev->timer_set) {
        ngx_del_timer(ev);
    }

    if (ev->posted) {
        ngx_delete_posted_event(ev);
    }
}


/* The analyzer cannot tell that removing a queue's first moves its head. */
/* NOLINTBEGIN(*.Malloc,*.NullDereference) */

static void
answer(ngx_paste_pg_request_t *request, PGresult *result)
{
    ngx_paste_pg_lane_t    *lane = request->lane;
    ngx_paste_pg_handler_pt handler = request->handler;

    ngx_queue_remove(&request->age);
    request->handler = NULL;

    lane->pending--;
    lane->bytes -= request->bytes;

    /* a worker that is shutting down stays for as long as a query does */
    lane->timer.cancelable = (lane->pending == 0);

    handler(request->data, result);
}


void
ngx_paste_pg_finish(ngx_paste_pg_request_t *request, PGresult *result)
{
    ngx_queue_remove(&request->place);

    if (request->handler) {
        answer(request, result);
    }

    PQclear(request->result);
    ngx_free(request);
}


/* Only while the lane refuses queries, or handlers could keep it going. */
static void
fail_queue(ngx_paste_pg_lane_t *lane)
{
    while (!ngx_queue_empty(&lane->queue)) {
        ngx_paste_pg_finish(ngx_paste_pg_first(&lane->queue), NULL);
    }
}


static void
expire(ngx_event_t *ev)
{
    ngx_msec_int_t          left;
    ngx_paste_pg_lane_t    *lane = ev->data;
    ngx_paste_pg_request_t *oldest;

    while (lane->pending) {
        oldest = ngx_queue_data(ngx_queue_head(&lane->by_age),
                                ngx_paste_pg_request_t, age);

        left = oldest->deadline - ngx_current_msec;

        if (left > 0) {
            /* a handler may have set it, for a younger query */
            cancel_event(ev);
            ngx_add_timer(ev, left);
            return;
        }

        ngx_paste_health_warn(&lane->pg->health, "a query %s within %M ms",
                              oldest->sent ? "was not answered"
                                           : "could not be sent",
                              lane->limits.timeout);

        if (oldest->sent) {
            answer(oldest, NULL);

        } else {
            ngx_paste_pg_finish(oldest, NULL);
        }
    }
}


static void
discard(ngx_queue_t *requests)
{
    ngx_paste_pg_request_t *request;

    while (!ngx_queue_empty(requests)) {
        request = ngx_paste_pg_first(requests);
        request->handler = NULL;
        ngx_paste_pg_finish(request, NULL);
    }
}

/* NOLINTEND(*.Malloc,*.NullDereference) */


static ngx_paste_pg_conn_t *
find_conn(ngx_paste_pg_lane_t *lane, ngx_paste_pg_state_t state)
{
    ngx_uint_t           i;
    ngx_paste_pg_conn_t *conn, *best;

    best = NULL;

    for (i = 0; i < lane->limits.connections; i++) {
        conn = &lane->conns[i];

        if (conn->state == state
            && (best == NULL || conn->in_flight < best->in_flight)) {
            best = conn;
        }
    }

    return best;
}


static ngx_flag_t
was_refused(ngx_paste_pg_lane_t *lane)
{
    return lane->refused_at
           && ngx_current_msec - lane->refused_at < REFUSED_PAUSE;
}


static ngx_flag_t
is_shut_out(ngx_paste_pg_lane_t *lane)
{
    return !ngx_paste_health_is_up(&lane->pg->health)
           || (was_refused(lane) && !find_conn(lane, NGX_PASTE_PG_READY));
}


static void
dispatch(ngx_event_t *ev)
{
    ngx_flag_t           crowded;
    ngx_paste_pg_lane_t *lane = ev->data;
    ngx_paste_pg_conn_t *conn;

    crowded = 0;

    while (!ngx_queue_empty(&lane->queue)) {
        conn = find_conn(lane, NGX_PASTE_PG_READY);
        crowded = (conn == NULL || conn->in_flight);

        /* a pooler may take the backend away between two pipelined queries */

        if (conn == NULL
            || conn->in_flight >= (conn->pooled ? 1 : lane->limits.pipeline))
        {
            break;
        }

        ngx_paste_pg_pipeline_send(conn, ngx_paste_pg_first(&lane->queue));
    }

    if (is_shut_out(lane)) {
        fail_queue(lane);
        return;
    }

    if (crowded && !was_refused(lane)
        && !find_conn(lane, NGX_PASTE_PG_CONNECTING)) {
        conn = find_conn(lane, NGX_PASTE_PG_CLOSED);

        if (conn) {
            ngx_paste_pg_connect(conn);
        }
    }
}


void
ngx_paste_pg_wake(ngx_paste_pg_lane_t *lane)
{
    if (ngx_queue_empty(&lane->queue)) {
        return;
    }

    /* a shutdown begins between turns, where nginx would first go to sleep */

    if (ngx_exiting) {
        ngx_post_event(&lane->dispatch, &ngx_posted_next_events);

    } else {
        ngx_post_event(&lane->dispatch, &ngx_posted_events);
    }
}


static ngx_paste_pg_request_t *
copy_query(const ngx_paste_pg_query_t *query, size_t bytes)
{
    u_char                 *p;
    ngx_uint_t              i, n = query->nparams;
    const ngx_str_t        *param;
    ngx_paste_pg_request_t *request;

    request = ngx_alloc(sizeof(*request)
                            + n * (sizeof(char *) + 2 * sizeof(int)) + bytes,
                        ngx_cycle->log);
    if (request == NULL) {
        return NULL;
    }

    ngx_memzero(request, sizeof(*request));

    request->sql = query->sql;
    request->nparams = n;
    request->bytes = bytes;
    request->values = (const char **) (request + 1);
    request->lengths = (int *) (request->values + n);
    request->formats = request->lengths + n;

    p = (u_char *) (request->formats + n);

    for (i = 0; i < n; i++) {
        param = &query->params[i];

        request->values[i] = param->data ? (char *) p : NULL;
        request->lengths[i] = param->len;
        request->formats[i] = NGX_PASTE_PG_BINARY;

        if (param->data) {
            p = ngx_cpymem(p, param->data, param->len);
        }
    }

    return request;
}


ngx_int_t
ngx_paste_pg_send(ngx_paste_pg_lane_t *lane, const ngx_paste_pg_query_t *query,
                  ngx_paste_pg_handler_pt handler, void *data)
{
    size_t                  bytes;
    ngx_uint_t              i;
    ngx_paste_health_t     *health = &lane->pg->health;
    ngx_paste_pg_request_t *request;

    if (is_shut_out(lane)) {
        ngx_paste_health_rejected(health);
        return NGX_ERROR;
    }

    bytes = 0;

    for (i = 0; i < query->nparams; i++) {
        bytes += query->params[i].len;
    }

    /* no query is too large for a lane that it has to itself */

    if (lane->pending >= lane->limits.max_queries
        || (lane->pending && lane->bytes + bytes > lane->limits.max_bytes))
    {
        ngx_paste_health_rejected(health);
        ngx_paste_health_warn(
            health, "overloaded: %ui queries of %uz bytes are waiting",
            lane->pending, lane->bytes);
        return NGX_ERROR;
    }

    request = copy_query(query, bytes);
    if (request == NULL) {
        return NGX_ERROR;
    }

    request->lane = lane;
    request->handler = handler;
    request->data = data;
    request->deadline = ngx_current_msec + lane->limits.timeout;
    request->started = ngx_paste_microseconds();

    ngx_queue_insert_tail(&lane->queue, &request->place);
    ngx_queue_insert_tail(&lane->by_age, &request->age);
    lane->pending++;
    lane->bytes += bytes;

    lane->timer.cancelable = 0;

    if (!lane->timer.timer_set) {
        ngx_add_timer(&lane->timer, lane->limits.timeout);
    }

    ngx_paste_pg_wake(lane);

    return NGX_OK;
}


/* Retires every connection, or those that lead elsewhere than pq does. */
static void
retire_unlike(ngx_paste_pg_t *pg, const PGconn *pq)
{
    ngx_uint_t            i;
    ngx_paste_pg_conn_t **conns = pg->conns.elts;

    for (i = 0; i < pg->conns.nelts; i++) {
        if (conns[i]->state == NGX_PASTE_PG_READY
            && (pq == NULL
                || ngx_strcmp(PQhostaddr(pq), PQhostaddr(conns[i]->pq)) != 0
                || ngx_strcmp(PQport(pq), PQport(conns[i]->pq)) != 0))
        {
            ngx_paste_pg_retire(conns[i]);
        }
    }
}


void
ngx_paste_pg_retire_all(ngx_paste_pg_t *pg)
{
    retire_unlike(pg, NULL);
}


void
ngx_paste_pg_probe(ngx_paste_pg_t *pg)
{
    if (pg->probe.state == NGX_PASTE_PG_CLOSED) {
        ngx_paste_pg_connect(&pg->probe);
    }
}


static void
retry(ngx_event_t *ev)
{
    ngx_paste_pg_probe(ev->data);
}


void
ngx_paste_pg_connected(ngx_paste_pg_conn_t *conn)
{
    ngx_paste_pg_t *pg = conn->pg;

    pg->answers++;
    cancel_event(&pg->retry);
    ngx_paste_health_ok(&pg->health);

    if (conn == &pg->probe) {
        retire_unlike(pg, conn->pq);
        ngx_paste_pg_disconnect(conn);
        return;
    }

    conn->lane->refused_at = 0;

    if (ngx_paste_pg_pipeline_start(conn) != NGX_OK) {
        ngx_paste_pg_disconnect(conn);
        conn->lane->refused_at = ngx_current_msec;
    }

    ngx_paste_pg_wake(conn->lane);
}


/* Whether the server still serves others, though not this connection. */
static ngx_flag_t
is_alive(ngx_paste_pg_t *pg, ngx_paste_pg_conn_t *failed)
{
    ngx_uint_t            i;
    ngx_paste_pg_conn_t **conns = pg->conns.elts;

    /* the connections of a frozen server stay open, and prove nothing */

    if ((failed == &pg->probe || failed->search.timed_out)
        && failed->search.answers == pg->answers)
    {
        return 0;
    }

    for (i = 0; i < pg->conns.nelts; i++) {
        if (conns[i]->state == NGX_PASTE_PG_READY) {
            return 1;
        }
    }

    return 0;
}


void
ngx_paste_pg_unreachable(ngx_paste_pg_conn_t *conn)
{
    ngx_uint_t             i;
    ngx_paste_pg_t        *pg = conn->pg;
    ngx_paste_pg_lane_t  **lanes = pg->lanes.elts;
    ngx_paste_pg_search_t *search = &conn->search;

    if (is_alive(pg, conn)) {
        ngx_paste_health_warn(&pg->health, "%*s", search->error_len,
                              search->error);

        if (conn->lane) {
            conn->lane->refused_at = ngx_current_msec;
            ngx_paste_pg_wake(conn->lane);
        }

        return;
    }

    ngx_paste_health_failed(&pg->health, "%*s", search->error_len,
                            search->error);

    ngx_add_timer(&pg->retry, pg->health.retry_at - ngx_current_msec);

    ngx_paste_pg_retire_all(pg);

    for (i = 0; i < pg->lanes.nelts; i++) {
        ngx_paste_pg_wake(lanes[i]);
    }
}


static void
init_conn(ngx_paste_pg_conn_t *conn, ngx_conf_t *cf, ngx_paste_pg_t *pg,
          ngx_paste_pg_lane_t *lane)
{
    conn->pg = pg;
    conn->lane = lane;

    ngx_queue_init(&conn->sent);
    init_event(&conn->timer, cf, NULL, conn);
}


ngx_paste_pg_t *
ngx_paste_pg_create(ngx_conf_t *cf, ngx_str_t conninfo, ngx_flag_t writable)
{
    ngx_paste_pg_t *pg;

    pg = ngx_pcalloc(cf->pool, sizeof(ngx_paste_pg_t));

    if (pg == NULL
        || ngx_paste_pg_parse(cf, &pg->conninfo, conninfo, writable) != NGX_OK
        || ngx_array_init(&pg->lanes, cf->pool, 8, sizeof(void *)) != NGX_OK
        || ngx_array_init(&pg->conns, cf->pool, 16, sizeof(void *)) != NGX_OK)
    {
        return NULL;
    }

    pg->writable = writable;
    pg->health.name = pg->conninfo.name;

    init_conn(&pg->probe, cf, pg, NULL);
    init_event(&pg->retry, cf, retry, pg);

    return pg;
}


ngx_paste_pg_lane_t *
ngx_paste_pg_lane(ngx_conf_t *cf, ngx_paste_pg_t *pg,
                  const ngx_paste_pg_limits_t *limits)
{
    ngx_uint_t            i, n = limits->connections;
    ngx_paste_pg_lane_t  *lane, **slot;
    ngx_paste_pg_conn_t **conns;

    lane = ngx_pcalloc(cf->pool, sizeof(ngx_paste_pg_lane_t));
    if (lane == NULL) {
        return NULL;
    }

    lane->conns = ngx_pcalloc(cf->pool, n * sizeof(ngx_paste_pg_conn_t));
    conns = ngx_array_push_n(&pg->conns, n);
    slot = ngx_array_push(&pg->lanes);

    if (lane->conns == NULL || conns == NULL || slot == NULL) {
        return NULL;
    }

    *slot = lane;

    lane->pg = pg;
    lane->limits = *limits;

    ngx_queue_init(&lane->queue);
    ngx_queue_init(&lane->by_age);
    init_event(&lane->dispatch, cf, dispatch, lane);
    init_event(&lane->timer, cf, expire, lane);

    for (i = 0; i < n; i++) {
        conns[i] = &lane->conns[i];
        init_conn(conns[i], cf, pg, lane);
    }

    return lane;
}


ngx_paste_health_t *
ngx_paste_pg_health(ngx_paste_pg_t *pg)
{
    return &pg->health;
}


ngx_uint_t
ngx_paste_pg_pending(ngx_paste_pg_lane_t *lane)
{
    return lane->pending;
}


void
ngx_paste_pg_close(ngx_paste_pg_t *pg)
{
    ngx_uint_t            i;
    ngx_paste_pg_lane_t **lanes = pg->lanes.elts;
    ngx_paste_pg_conn_t **conns = pg->conns.elts;

    ngx_paste_pg_disconnect(&pg->probe);

    for (i = 0; i < pg->conns.nelts; i++) {
        ngx_paste_pg_disconnect(conns[i]);
        discard(&conns[i]->sent);
    }

    for (i = 0; i < pg->lanes.nelts; i++) {
        discard(&lanes[i]->queue);
    }
}
