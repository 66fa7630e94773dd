/*
 * Every timer here is cancelable: an attempt never keeps a worker alive.
 */

#include "net/redis_dial.h"

#include <ngx_event_connect.h>


#define CONNECT_TIMEOUT 1000 /* for each address, TLS included */


static void try_next(ngx_paste_redis_dial_t *dial);


static void
set_cause(ngx_paste_redis_dial_t *dial, const char *what, const char *why)
{
    *ngx_snprintf((u_char *) dial->cause, sizeof(dial->cause) - 1, "%s: %s",
                  what, why) = '\0';
}


/* A line is "TIME [LEVEL] PID#TID: MESSAGE\n". */
static void
keep_message(ngx_log_t *log, ngx_uint_t level, u_char *line, size_t len)
{
    u_char                 *message;
    ngx_paste_redis_dial_t *dial = log->wdata;

    (void) level;

    message = ngx_strnstr(line, ": ", len) + 2;

    ngx_cpystrn((u_char *) dial->cause, message,
                ngx_min(sizeof(dial->cause), (size_t) (line + len - message)));
}


static void
succeed(ngx_paste_redis_dial_t *dial)
{
    ngx_connection_t *c = dial->connection;

    if (c->write->timer_set) {
        ngx_del_timer(c->write);
    }

    dial->handler(dial);
}


static void
handshaken(ngx_connection_t *c)
{
    long                    verdict;
    ngx_paste_redis_dial_t *dial = c->data;

    if (c->ssl->handshaked) {
        succeed(dial);
        return;
    }

    verdict = SSL_get_verify_result(c->ssl->connection);

    if (verdict != X509_V_OK) {
        set_cause(dial, "its certificate is refused",
                  X509_verify_cert_error_string(verdict));

    } else if (c->write->timedout) {
        set_cause(dial, "TLS handshake", "timed out");
    }

    try_next(dial);
}


static ngx_int_t
start_tls(ngx_paste_redis_dial_t *dial)
{
    char             *name;
    ngx_ssl_conn_t   *ssl;
    ngx_connection_t *c = dial->connection;

    c->pool = ngx_create_pool(NGX_MIN_POOL_SIZE, c->log);

    if (c->pool == NULL
        || ngx_ssl_create_connection(dial->login->ssl, c, NGX_SSL_CLIENT)
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    ssl = c->ssl->connection;
    name = (char *) (dial->login->ssl_name.len ? dial->login->ssl_name.data
                                               : dial->address.host.data);

    /* an address is checked as one, and is never sent as a server name */
    if (!X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name)
        && !(SSL_set1_host(ssl, name) && SSL_set_tlsext_host_name(ssl, name)))
    {
        ngx_ssl_error(NGX_LOG_ERR, c->log, 0, "cannot use the name %s", name);
        return NGX_ERROR;
    }

    c->ssl->handler = handshaken;

    if (ngx_ssl_handshake(c) != NGX_AGAIN) {
        handshaken(c);
    }

    return NGX_OK;
}


static void
connected(ngx_event_t *ev)
{
    int                     err = NGX_ETIMEDOUT;
    socklen_t               len = sizeof(err);
    ngx_connection_t       *c = ev->data;
    ngx_paste_redis_dial_t *dial = c->data;

    if (!ev->timedout
        && getsockopt(c->fd, SOL_SOCKET, SO_ERROR, &err, &len) == -1) {
        err = ngx_socket_errno;
    }

    if (err) {
        ngx_log_error(NGX_LOG_ERR, c->log, err, "connect() failed");
        try_next(dial);

    } else if (ngx_tcp_nodelay(c) != NGX_OK) {
        try_next(dial);

    } else if (dial->login->ssl == NULL) {
        succeed(dial);

    } else if (start_tls(dial) != NGX_OK) {
        try_next(dial);
    }
}


static void
try_next(ngx_paste_redis_dial_t *dial)
{
    ngx_int_t             rc;
    ngx_connection_t     *c;
    ngx_peer_connection_t peer;

    ngx_paste_redis_hang_up(dial);

    do {
        if (dial->tried == dial->found.count) {
            dial->handler(dial);
            return;
        }

        peer = (ngx_peer_connection_t){
            .sockaddr = &dial->found.sockaddrs[dial->tried].sockaddr,
            .socklen = dial->found.socklens[dial->tried],
            .name = &dial->address.host,
            .get = ngx_event_get_peer,
            .log = &dial->log,
            .log_error = NGX_ERROR_ERR,
        };

        dial->tried++;
        rc = ngx_event_connect_peer(&peer);

    } while (rc != NGX_OK && rc != NGX_AGAIN);

    c = peer.connection;
    c->data = dial;
    c->read->handler = connected;
    c->write->handler = connected;
    c->write->cancelable = 1;

    dial->connection = c;

    ngx_add_timer(c->write, CONNECT_TIMEOUT);

    if (rc == NGX_OK) {
        connected(c->write);
    }
}


static void
resolved(void *data, ngx_paste_addresses_t *found)
{
    ngx_paste_redis_dial_t *dial = data;

    dial->lookup = NULL;
    dial->found = *found;

    if (found->count == 0) {
        set_cause(dial, "cannot look up the host", found->error);
    }

    try_next(dial);
}


void
ngx_paste_redis_dial(ngx_paste_redis_dial_t *dial)
{
    ngx_paste_addresses_t found = { .error = "too many lookups are pending" };

    dial->log.log_level = NGX_LOG_ERR;
    dial->log.writer = keep_message;
    dial->log.wdata = dial;
    dial->tried = 0;

    if (dial->address.port == 0) {
        found.count = 1;
        found.socklens[0] = sizeof(struct sockaddr_un);
        found.sockaddrs[0].sockaddr_un.sun_family = AF_UNIX;

        ngx_memcpy(found.sockaddrs[0].sockaddr_un.sun_path,
                   dial->address.host.data, dial->address.host.len + 1);

    } else {
        dial->lookup = ngx_paste_resolve(dial->address.host, dial->address.port,
                                         resolved, dial);
        if (dial->lookup) {
            return;
        }
    }

    resolved(dial, &found);
}


void
ngx_paste_redis_hang_up(ngx_paste_redis_dial_t *dial)
{
    ngx_pool_t       *pool;
    ngx_connection_t *c = dial->connection;

    if (dial->lookup) {
        ngx_paste_resolve_cancel(dial->lookup);
        dial->lookup = NULL;
    }

    if (c == NULL) {
        return;
    }

    if (c->ssl) {
        c->ssl->no_wait_shutdown = 1;
        c->ssl->no_send_shutdown = 1;
        (void) ngx_ssl_shutdown(c);
    }

    pool = c->pool;
    dial->connection = NULL;

    ngx_close_connection(c);

    if (pool) {
        ngx_destroy_pool(pool);
    }
}
