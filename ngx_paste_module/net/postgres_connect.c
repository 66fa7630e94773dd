/*
 * Making a connection: each host in turn, from the last that worked, and each
 * of its addresses, freshly looked up and under a timer of its own.  It is
 * ready once it has run a statement, since a pooler lets clients in without a
 * server behind it.
 *
 * The socket belongs to libpq, which may close or replace it in any call and
 * does not read it dry; so events are level-triggered.
 */

#include "net/postgres_private.h"

#include <openssl/err.h>


/*
 * Given the process id that the login reported, these are set for the session;
 * but none is if a pooler made that id up, as the session is then not ours.
 * Without an id they are set for the transaction.
 *
 * A generic plan is kept while its table grows from nothing, so it must not
 * choose to scan; and Citus needs the parameters to find the shards.
 */
static const char settings[] =
    "SELECT count(set_config(name, setting, $2::int IS NULL)) FROM (VALUES"
    " ('statement_timeout', $1::text),"
    " ('default_transaction_isolation', 'read committed'),"
    " ('synchronous_commit', CASE current_setting('synchronous_commit')"
    " WHEN 'off' THEN 'on' END),"
    " ('jit', 'off'),"
    " ('enable_seqscan', 'off'),"
    " ('plan_cache_mode', CASE WHEN current_setting('citus.version', true)"
    " IS NULL THEN 'force_generic_plan' END)"
    ") s (name, setting)"
    " WHERE setting IS NOT NULL AND coalesce($2 = pg_backend_pid(), true)";


static void next_address(ngx_paste_pg_conn_t *conn);


static ngx_int_t
set_event(ngx_event_t *ev, ngx_int_t event, ngx_flag_t wanted)
{
    if (wanted == ev->active) {
        return NGX_OK;
    }

    return wanted ? ngx_add_event(ev, event, NGX_LEVEL_EVENT)
                  : ngx_del_event(ev, event, 0);
}


ngx_int_t
ngx_paste_pg_watch(ngx_paste_pg_conn_t *conn, ngx_event_handler_pt handler,
                   ngx_flag_t read, ngx_flag_t write)
{
    ngx_connection_t *c = conn->connection;

    if (c == NULL) {
        c = ngx_get_connection(PQsocket(conn->pq), ngx_cycle->log);
        if (c == NULL) {
            return NGX_ERROR;
        }

        c->data = conn;
        c->shared = 1;
        c->number = ngx_atomic_fetch_add(ngx_connection_counter, 1);
        c->read->log = c->log;
        c->write->log = c->log;

        conn->connection = c;
    }

    c->read->handler = handler;
    c->write->handler = handler;

    if (set_event(c->read, NGX_READ_EVENT, read) != NGX_OK) {
        return NGX_ERROR;
    }

    return set_event(c->write, NGX_WRITE_EVENT, write);
}


/* flags is NGX_CLOSE_EVENT if the socket is closed, or about to be. */
static void
unwatch(ngx_paste_pg_conn_t *conn, ngx_uint_t flags)
{
    ngx_connection_t *c = conn->connection;

    if (c == NULL) {
        return;
    }

    if (c->read->active) {
        (void) ngx_del_event(c->read, NGX_READ_EVENT, flags);
    }

    if (c->write->active) {
        (void) ngx_del_event(c->write, NGX_WRITE_EVENT, flags);
    }

    ngx_close_connection(c);
    conn->connection = NULL;
}


static void
hang_up(ngx_paste_pg_conn_t *conn)
{
    if (conn->search.lookup) {
        ngx_paste_resolve_cancel(conn->search.lookup);
        conn->search.lookup = NULL;
    }

    if (conn->timer.timer_set) {
        ngx_del_timer(&conn->timer);
    }

    unwatch(conn, NGX_CLOSE_EVENT);

    PQfinish(conn->pq);
    conn->pq = NULL;

    /* nginx would take what libpq left there for an error of its own */
    ERR_clear_error();
}


void
ngx_paste_pg_disconnect(ngx_paste_pg_conn_t *conn)
{
    hang_up(conn);

    if (conn->pool) {
        ngx_destroy_pool(conn->pool);
        conn->pool = NULL;
    }

    conn->state = NGX_PASTE_PG_CLOSED;
}


static ngx_paste_pg_host_t *
current_host(ngx_paste_pg_conn_t *conn)
{
    ngx_paste_pg_host_t *hosts = conn->pg->conninfo.hosts.elts;

    return &hosts[conn->search.host];
}


/* Notes why this attempt failed, and makes the next. */
static void
give_up(ngx_paste_pg_conn_t *conn, const char *cause)
{
    u_char                *p, *last;
    ngx_paste_pg_search_t *search = &conn->search;

    p = search->error + search->error_len;
    last = search->error + sizeof(search->error);

    if (search->error_len) {
        p = ngx_slprintf(p, last, "; ");
    }

    if (cause) {
        p = ngx_slprintf(p, last, "\"%s\": %s", current_host(conn)->host,
                         cause);

    } else {
        cause = PQerrorMessage(conn->pq);
        p = ngx_slprintf(p, last, "%*s", strcspn(cause, "\n"), cause);
    }

    search->error_len = p - search->error;

    hang_up(conn);
    next_address(conn);
}


static void
timed_out(ngx_event_t *ev)
{
    ngx_paste_pg_conn_t *conn = ev->data;

    conn->search.timed_out = 1;

    give_up(conn, conn->pq ? "timed out while connecting"
                           : "timed out while looking up the name");
}


static int
send_settings(ngx_paste_pg_conn_t *conn, const char *pid)
{
    u_char      timeout[NGX_INT_T_LEN + 1];
    const char *values[] = { (char *) timeout, pid };

    /* the server gives up first, which saves the connection */
    ngx_sprintf(timeout, "%M%Z",
                conn->lane ? conn->lane->limits.timeout * 9 / 10 : 0);

    return PQsendQueryParams(conn->pq, settings, 2, NULL, values, NULL, NULL,
                             0);
}


int
ngx_paste_pg_send_settings(ngx_paste_pg_conn_t *conn)
{
    return send_settings(conn, NULL);
}


static void
await_settings(ngx_event_t *ev)
{
    int                  unsent;
    PGresult            *result;
    ngx_flag_t           failed;
    ngx_connection_t    *c = ev->data;
    ngx_paste_pg_conn_t *conn = c->data;

    unsent = PQconsumeInput(conn->pq) ? PQflush(conn->pq) : -1;
    failed = (unsent == -1);

    while (!failed && !PQisBusy(conn->pq)) {
        result = PQgetResult(conn->pq);

        if (result == NULL) {
            ngx_del_timer(&conn->timer);
            conn->pg->host = conn->search.host;
            ngx_paste_pg_connected(conn);
            return;
        }

        failed = (PQntuples(result) != 1 || PQnfields(result) != 1);
        conn->pooled = !failed && *PQgetvalue(result, 0, 0) == '0';

        PQclear(result);
    }

    if (failed || ngx_paste_pg_watch(conn, await_settings, 1, unsent) != NGX_OK)
    {
        give_up(conn, NULL);
    }
}


static void
log_in(ngx_event_t *ev)
{
    u_char                    pid[NGX_INT32_LEN + 1];
    ngx_int_t                 rc;
    ngx_connection_t         *c = ev->data;
    ngx_paste_pg_conn_t      *conn = c->data;
    PostgresPollingStatusType status;

    /* a new socket may get the old one's number, so we could not tell */
    unwatch(conn, 0);

    status = PQconnectPoll(conn->pq);
    ERR_clear_error();

    if (status == PGRES_POLLING_FAILED) {
        give_up(conn, NULL);
        return;
    }

    if (status == PGRES_POLLING_OK) {
        ngx_sprintf(pid, "%d%Z", PQbackendPID(conn->pq));

        if (PQsetnonblocking(conn->pq, 1) != 0
            || !send_settings(conn, (char *) pid)) {
            give_up(conn, NULL);
            return;
        }

        rc = ngx_paste_pg_watch(conn, await_settings, 1, 1);

    } else {
        rc = ngx_paste_pg_watch(conn, log_in, status == PGRES_POLLING_READING,
                                status == PGRES_POLLING_WRITING);
    }

    if (rc != NGX_OK) {
        give_up(conn, "cannot watch the socket");
    }
}


static void
ignore_notice(void *data, const PGresult *notice)
{
}


static void
dial(ngx_paste_pg_conn_t *conn, const char *address)
{
    ngx_paste_pg_conninfo_t *info = &conn->pg->conninfo;

    /* the name is still what a certificate and the passfile must match */
    info->values[NGX_PASTE_PG_HOST] = current_host(conn)->host;
    info->values[NGX_PASTE_PG_HOSTADDR] = address;
    info->values[NGX_PASTE_PG_PORT] = current_host(conn)->port;

    conn->pq = PQconnectStartParams(info->keywords, info->values, 0);

    if (PQstatus(conn->pq) == CONNECTION_BAD) {
        give_up(conn, NULL);
        return;
    }

    PQsetNoticeReceiver(conn->pq, ignore_notice, NULL);

    if (ngx_paste_pg_watch(conn, log_in, 0, 1) != NGX_OK) {
        give_up(conn, "cannot watch the socket");
        return;
    }

    ngx_add_timer(&conn->timer, info->connect_timeout);
}


static void
resolved(void *data, ngx_paste_addresses_t *found)
{
    ngx_paste_pg_conn_t *conn = data;

    conn->search.lookup = NULL;

    if (found->count == 0) {
        give_up(conn, found->error);
        return;
    }

    ngx_del_timer(&conn->timer);

    conn->search.addresses = *found;
    next_address(conn);
}


static void
try_host(ngx_paste_pg_conn_t *conn)
{
    ngx_str_t              name = current_host(conn)->look_up;
    ngx_paste_pg_search_t *search = &conn->search;

    search->hosts_left--;
    search->addresses.count = 0;
    search->address = 0;

    if (name.len == 0) {
        dial(conn, NULL);
        return;
    }

    search->lookup = ngx_paste_resolve(name, 0, resolved, conn);

    if (search->lookup == NULL) {
        give_up(conn, "too many names are being looked up");
        return;
    }

    ngx_add_timer(&conn->timer, conn->pg->conninfo.connect_timeout);
}


static void
next_address(ngx_paste_pg_conn_t *conn)
{
    int                    rc;
    char                   text[NI_MAXHOST];
    ngx_uint_t             i;
    ngx_paste_pg_search_t *search = &conn->search;

    if (search->address < search->addresses.count) {
        i = search->address++;

        rc = getnameinfo(&search->addresses.sockaddrs[i].sockaddr,
                         search->addresses.socklens[i], text, sizeof(text),
                         NULL, 0, NI_NUMERICHOST);
        if (rc != 0) {
            give_up(conn, gai_strerror(rc));
            return;
        }

        dial(conn, text);

    } else if (search->hosts_left) {
        search->host = (search->host + 1) % conn->pg->conninfo.hosts.nelts;
        try_host(conn);

    } else {
        ngx_paste_pg_disconnect(conn);
        ngx_paste_pg_unreachable(conn);
    }
}


void
ngx_paste_pg_connect(ngx_paste_pg_conn_t *conn)
{
    ngx_paste_pg_search_t *search = &conn->search;

    conn->state = NGX_PASTE_PG_CONNECTING;
    conn->timer.handler = timed_out;

    search->host = conn->pg->host;
    search->hosts_left = conn->pg->conninfo.hosts.nelts;
    search->answers = conn->pg->answers;
    search->timed_out = 0;
    search->error_len = 0;

    try_host(conn);
}
