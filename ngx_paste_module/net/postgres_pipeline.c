/*
 * Queries and results on a connection that is ready.  Each query ends in a
 * Sync, which commits it; rows arrive before that, so a query is answered only
 * on the Sync's result.
 *
 * Results match queries by order alone.  A query whose time ran out therefore
 * keeps its place here until the server has finished with it.
 */

#include "net/postgres_private.h"

#include <openssl/ssl.h>


#define IDLE_TIMEOUT 60000


static void on_event(ngx_event_t *ev);


void
ngx_paste_pg_drop(ngx_paste_pg_conn_t *conn)
{
    ngx_paste_pg_disconnect(conn);

    conn->in_flight = 0;

    while (!ngx_queue_empty(&conn->sent)) {
        ngx_paste_pg_finish(ngx_paste_pg_first(&conn->sent), NULL);
    }

    ngx_paste_pg_wake(conn->lane);
}


void
ngx_paste_pg_retire(ngx_paste_pg_conn_t *conn)
{
    if (conn->state != NGX_PASTE_PG_READY) {
        return;
    }

    conn->state = NGX_PASTE_PG_RETIRING;

    if (conn->in_flight == 0) {
        ngx_paste_pg_drop(conn);
    }
}


static void
lost(ngx_paste_pg_conn_t *conn)
{
    const char *cause = PQerrorMessage(conn->pq);

    ngx_paste_health_warn(&conn->pg->health, "connection lost: %*s",
                          strcspn(cause, "\n"), cause);

    ngx_paste_pg_drop(conn);
}


/* The number of the statement prepared for sql, or 0. */
static ngx_uint_t
find_statement(ngx_paste_pg_conn_t *conn, const char *sql)
{
    ngx_uint_t                i;
    ngx_paste_pg_statement_t *statements = conn->statements.elts;

    for (i = 0; i < conn->statements.nelts; i++) {
        if (statements[i].sql == sql) {
            return statements[i].number;
        }
    }

    return 0;
}


static ngx_int_t
add_statement(ngx_paste_pg_conn_t *conn, ngx_paste_pg_request_t *request)
{
    ngx_paste_pg_statement_t *statement;

    statement = ngx_array_push(&conn->statements);
    if (statement == NULL) {
        return NGX_ERROR;
    }

    statement->sql = request->sql;
    statement->number = request->preparing;

    return NGX_OK;
}


static int
send_statement(ngx_paste_pg_conn_t *conn, ngx_paste_pg_request_t *request)
{
    char       name[NGX_INT_T_LEN + 1];
    ngx_uint_t number;

    if (conn->pooled) {
        return ngx_paste_pg_send_settings(conn)
               && PQsendQueryParams(conn->pq, request->sql, request->nparams,
                                    NULL, request->values, request->lengths,
                                    request->formats, NGX_PASTE_PG_BINARY);
    }

    number = find_statement(conn, request->sql);

    if (number == 0) {
        number = request->preparing = ++conn->last_statement;
    }

    ngx_sprintf((u_char *) name, "%ui%Z", number);

    if (request->preparing
        && !PQsendPrepare(conn->pq, name, request->sql, request->nparams, NULL))
    {
        return 0;
    }

    return PQsendQueryPrepared(conn->pq, name, request->nparams,
                               request->values, request->lengths,
                               request->formats, NGX_PASTE_PG_BINARY);
}


static ngx_flag_t
field_is(const PGresult *result, int field, const char *value)
{
    const char *found = PQresultErrorField(result, field);

    return found && ngx_strcmp(found, value) == 0;
}


/* Whether an error shows that our connections are out of date. */
static ngx_flag_t
is_stale(ngx_paste_pg_t *pg, const PGresult *error)
{
    /* read-only: another host is the primary now */

    if (field_is(error, PG_DIAG_SQLSTATE, "25006")) {
        return pg->writable;
    }

    /* a migration has changed what a prepared statement returns */

    return field_is(error, PG_DIAG_SQLSTATE, "0A000")
           && field_is(error, PG_DIAG_SOURCE_FUNCTION, "RevalidateCachedQuery");
}


static void
synced(ngx_paste_pg_conn_t *conn, ngx_paste_pg_request_t *request)
{
    PGresult  *result = request->result;
    ngx_flag_t failed, stale;

    failed = (PQresultStatus(result) == PGRES_FATAL_ERROR);
    stale = failed && is_stale(conn->pg, result);

    /* while the query still counts, so that this one stays open for now */

    if (stale) {
        ngx_paste_pg_retire_all(conn->pg);
    }

    conn->in_flight--;
    conn->progress_at = ngx_current_msec;
    conn->pg->answers++;

    if (stale && request->handler && !request->repeated) {
        /* it was rolled back, so a new connection may run it */
        PQclear(result);
        request->result = NULL;
        request->sent = 0;
        request->repeated = 1;

        ngx_queue_remove(&request->place);
        ngx_queue_insert_head(&conn->lane->queue, &request->place);
        ngx_paste_pg_wake(conn->lane);
        return;
    }

    ngx_paste_health_observe(&conn->pg->health, request->started);

    /* an error without a state is libpq's own, and says nothing of a commit */

    if (failed && PQresultErrorField(result, PG_DIAG_SQLSTATE) == NULL) {
        result = NULL;
    }

    ngx_paste_pg_finish(request, result);
    ngx_paste_pg_wake(conn->lane);
}


/* Takes result over.  A query's outcome is its first error or last result. */
static ngx_int_t
take_result(ngx_paste_pg_conn_t *conn, PGresult *result)
{
    ngx_int_t               rc;
    ExecStatusType          status = PQresultStatus(result);
    ngx_paste_pg_request_t *request = ngx_paste_pg_first(&conn->sent);

    if (status == PGRES_PIPELINE_SYNC) {
        PQclear(result);
        synced(conn, request);
        return NGX_OK;
    }

    rc = NGX_OK;

    if (request->preparing && status == PGRES_COMMAND_OK) {
        rc = add_statement(conn, request);
    }

    request->preparing = 0;

    if (request->result && PQresultStatus(request->result) == PGRES_FATAL_ERROR)
    {
        PQclear(result);

    } else {
        PQclear(request->result);
        request->result = result;
    }

    return rc;
}


static ngx_int_t
take_results(ngx_paste_pg_conn_t *conn)
{
    PGresult  *result;
    ngx_flag_t between;

    between = 0;

    while (conn->in_flight && !PQisBusy(conn->pq)) {
        result = PQgetResult(conn->pq);

        /* one NULL ends a statement; with two libpq has lost count */

        if (result ? take_result(conn, result) != NGX_OK : between) {
            return NGX_ERROR;
        }

        between = (result == NULL);
    }

    return PQstatus(conn->pq) == CONNECTION_OK ? NGX_OK : NGX_ERROR;
}


/* What OpenSSL has already read raises no event. */
static ngx_flag_t
has_buffered_input(ngx_paste_pg_conn_t *conn)
{
    SSL *ssl = PQsslStruct(conn->pq, "OpenSSL");

    return ssl && SSL_pending(ssl) > 0;
}


/* Writes what it can.  libpq may read meanwhile, so results come after. */
static void
advance(ngx_paste_pg_conn_t *conn, ngx_flag_t readable)
{
    int unsent;

    do {
        if (readable && !PQconsumeInput(conn->pq)) {
            lost(conn);
            return;
        }

        unsent = PQflush(conn->pq);

        if (unsent == -1 || take_results(conn) != NGX_OK) {
            lost(conn);
            return;
        }

        readable = conn->in_flight && has_buffered_input(conn);

    } while (readable);

    if ((conn->state == NGX_PASTE_PG_RETIRING && conn->in_flight == 0)
        || ngx_paste_pg_watch(conn, on_event, 1, unsent) != NGX_OK)
    {
        ngx_paste_pg_drop(conn);
    }
}


static void
on_event(ngx_event_t *ev)
{
    ngx_connection_t    *c = ev->data;
    ngx_paste_pg_conn_t *conn = c->data;

    /* to an idle connection a server has nothing to say but goodbye */

    if (c->close || (conn->in_flight == 0 && !ev->write)) {
        ngx_paste_pg_drop(conn);
        return;
    }

    advance(conn, !ev->write);
}


/* Looks in now and then, so that no query has to move a timer. */
static void
on_timer(ngx_event_t *ev)
{
    ngx_paste_pg_conn_t *conn = ev->data;
    ngx_msec_t           timeout = conn->lane->limits.timeout;
    ngx_msec_t           silence = ngx_current_msec - conn->progress_at;

    if (conn->in_flight == 0) {
        if (silence >= IDLE_TIMEOUT) {
            ngx_paste_pg_drop(conn);
            return;
        }

        ngx_add_timer(ev, ngx_min(timeout, IDLE_TIMEOUT));
        return;
    }

    if (silence < timeout) {
        ngx_add_timer(ev, timeout - silence);
        return;
    }

    /* not even statement_timeout has spoken */

    ngx_paste_pg_drop(conn);
    ngx_paste_pg_probe(conn->pg);
}


void
ngx_paste_pg_pipeline_send(ngx_paste_pg_conn_t    *conn,
                           ngx_paste_pg_request_t *request)
{
    ngx_queue_remove(&request->place);
    ngx_queue_insert_tail(&conn->sent, &request->place);
    request->sent = 1;

    if (conn->in_flight++ == 0) {
        conn->progress_at = ngx_current_msec;
    }

    if (!send_statement(conn, request) || !PQpipelineSync(conn->pq)) {
        lost(conn);
        return;
    }

    advance(conn, 0);
}


ngx_int_t
ngx_paste_pg_pipeline_start(ngx_paste_pg_conn_t *conn)
{
    conn->pool = ngx_create_pool(1024, ngx_cycle->log);

    if (conn->pool == NULL
        || ngx_array_init(&conn->statements, conn->pool, 16,
                          sizeof(ngx_paste_pg_statement_t))
               != NGX_OK
        || !PQenterPipelineMode(conn->pq)
        || ngx_paste_pg_watch(conn, on_event, 1, 0) != NGX_OK)
    {
        return NGX_ERROR;
    }

    conn->state = NGX_PASTE_PG_READY;
    conn->progress_at = ngx_current_msec;
    conn->timer.handler = on_timer;

    on_timer(&conn->timer);

    return NGX_OK;
}
