/*
 *     redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]     also rediss://
 *     unix:[//[[USER]:PASSWORD@]]/PATH[?db=DATABASE]
 *
 * All servers of one directive share the scheme, credentials and database of
 * its first URL, since some of them are only discovered later.
 */

#include "net/redis_url.h"

#include <ngx_event.h>

#include "model/str.h"


#define DEFAULT_PORT     6379
#define MAX_VERIFY_DEPTH 8


typedef struct {
    ngx_paste_redis_address_t address;
    ngx_paste_redis_login_t   login;
    ngx_flag_t                tls;
} url_t;


typedef struct {
    ngx_str_t password_file;
    ngx_str_t ca;
    ngx_str_t cert;
    ngx_str_t key;
    ngx_str_t name;
    ngx_str_t sentinel_user;
    ngx_str_t sentinel_password_file;
} parameters_t;


static const struct {
    const char *prefix;
    size_t      offset;
} parameters[] = {
    { "password_file=", offsetof(parameters_t, password_file) },
    { "ca=", offsetof(parameters_t, ca) },
    { "cert=", offsetof(parameters_t, cert) },
    { "key=", offsetof(parameters_t, key) },
    { "name=", offsetof(parameters_t, name) },
    { "sentinel_user=", offsetof(parameters_t, sentinel_user) },
    { "sentinel_password_file=",
      offsetof(parameters_t, sentinel_password_file) },
};


static ngx_flag_t
take(ngx_str_t *rest, const char *prefix)
{
    if (!paste_str_starts(*rest, paste_cstr(prefix))) {
        return 0;
    }

    rest->data += ngx_strlen(prefix);
    rest->len -= ngx_strlen(prefix);

    return 1;
}


/* Decodes in place. */
static ngx_flag_t
unescape(ngx_str_t *s)
{
    size_t    from, to;
    ngx_int_t byte;

    for (from = 0, to = 0; from < s->len; from++) {
        byte = s->data[from];

        if (byte == '%') {
            byte = from + 2 < s->len ? ngx_hextoi(&s->data[from + 1], 2)
                                     : NGX_ERROR;
            if (byte == NGX_ERROR) {
                return 0;
            }

            from += 2;
        }

        s->data[to++] = (u_char) byte;
    }

    s->len = to;

    return 1;
}


static const char *
parse_credentials(ngx_str_t *rest, ngx_paste_redis_login_t *login)
{
    u_char *at;

    at = memrchr(rest->data, '@', rest->len);
    if (at == NULL) {
        return NULL;
    }

    login->password = paste_bytes(rest->data, at - rest->data);
    login->user = paste_str_split(&login->password, ':');

    *rest = paste_bytes(at + 1, rest->data + rest->len - (at + 1));

    if (!unescape(&login->user) || !unescape(&login->password)) {
        return "has a \"%\" in its user or password that is not written as %25";
    }

    return NULL;
}


static const char *
parse_database(ngx_str_t text, ngx_paste_redis_login_t *login)
{
    ngx_int_t n;

    n = text.len ? ngx_atoi(text.data, text.len) : 0;
    if (n == NGX_ERROR) {
        return "has a database that is not a number";
    }

    login->database = n;

    return NULL;
}


static const char *
parse_path(ngx_str_t rest, url_t *url)
{
    ngx_str_t path;

    path = paste_str_split(&rest, '?');

    if (path.len < 2 || path.data[0] != '/') {
        return "has no absolute path of a socket";
    }

    if (path.len >= sizeof(((struct sockaddr_un *) NULL)->sun_path)) {
        return "has a path that is too long for a socket";
    }

    if (rest.len && !take(&rest, "db=")) {
        return "has a query other than \"?db=N\"";
    }

    url->address.host = path;

    return parse_database(rest, &url->login);
}


static const char *
parse_server(ngx_str_t rest, url_t *url)
{
    static const char invalid[] = "has an invalid host or port";

    u_char   *last;
    ngx_int_t port;
    ngx_str_t server, host;

    if (ngx_strlchr(rest.data, rest.data + rest.len, '?')) {
        return "has a query; parameters go after the URL, as in \"ca=FILE\"";
    }

    server = paste_str_split(&rest, '/');

    if (take(&server, "[")) {
        last = server.data + server.len;
        host = paste_str_split(&server, ']');

        if (host.data + host.len == last || (server.len && !take(&server, ":")))
        {
            return invalid;
        }

    } else {
        host = paste_str_split(&server, ':');
    }

    port = server.len ? ngx_atoi(server.data, server.len) : DEFAULT_PORT;

    if (!ngx_paste_redis_address(&url->address, host, port)) {
        return invalid;
    }

    return parse_database(rest, &url->login);
}


static const char *
parse_url(ngx_str_t rest, url_t *url)
{
    const char *cause;

    ngx_memzero(url, sizeof(url_t));

    if (take(&rest, "unix:")) {
        cause =
            take(&rest, "//") ? parse_credentials(&rest, &url->login) : NULL;

        return cause ? cause : parse_path(rest, url);
    }

    url->tls = take(&rest, "rediss://");

    if (!url->tls && !take(&rest, "redis://")) {
        return "is neither a redis://, rediss:// or unix: URL nor a known "
               "parameter";
    }

    cause = parse_credentials(&rest, &url->login);

    return cause ? cause : parse_server(rest, url);
}


/* A later URL may repeat what the first one said, or leave it out. */
static ngx_flag_t
agrees(const url_t *url, const url_t *first)
{
    const ngx_paste_redis_login_t *a = &url->login, *b = &first->login;

    return url->tls == first->tls
           && (a->user.len == 0 || paste_str_equal(a->user, b->user))
           && (a->password.len == 0
               || paste_str_equal(a->password, b->password))
           && (a->database == 0 || a->database == b->database);
}


/* Where the value of a parameter goes, its name taken off arg; or NULL. */
static ngx_str_t *
find_parameter(parameters_t *given, ngx_str_t *arg)
{
    ngx_uint_t i;

    for (i = 0; i < paste_countof(parameters); i++) {
        if (take(arg, parameters[i].prefix)) {
            return (ngx_str_t *) ((u_char *) given + parameters[i].offset);
        }
    }

    return NULL;
}


static ngx_int_t
read_arguments(ngx_conf_t *cf, ngx_uint_t from, ngx_array_t *addresses,
               url_t *first, parameters_t *given)
{
    url_t                      url;
    ngx_str_t                 *args, *value, arg;
    ngx_uint_t                 i;
    const char                *cause;
    ngx_paste_redis_address_t *address;

    args = cf->args->elts;

    for (i = from; i < cf->args->nelts; i++) {
        arg = args[i];
        value = find_parameter(given, &arg);

        if (value) {
            if (value->len || arg.len == 0) {
                cause = value->len ? "repeats a parameter" : "has no value";
                goto invalid;
            }

            *value = arg;
            continue;
        }

        cause = parse_url(arg, &url);
        if (cause) {
            goto invalid;
        }

        if (addresses->nelts == 0) {
            *first = url;

        } else if (!agrees(&url, first)) {
            cause = "differs from the first URL in scheme, user, password or "
                    "database";
            goto invalid;
        }

        address = ngx_array_push(addresses);
        if (address == NULL) {
            return NGX_ERROR;
        }

        *address = url.address;
    }

    return NGX_OK;

invalid:

    ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "argument %ui of \"%V\" %s", i,
                       &args[0], cause);

    return NGX_ERROR;
}


static const char *
find_conflict(ngx_paste_redis_conf_t *conf, const url_t *url,
              const parameters_t *given, ngx_flag_t sentinel)
{
    if (conf->addresses.nelts == 0) {
        return "needs a URL";
    }

    if (url->login.password.len && given->password_file.len) {
        return "has both a password and \"password_file=\"";
    }

    if (url->login.user.len && url->login.password.len == 0
        && given->password_file.len == 0)
    {
        return "has a user but no password; a password alone is written as "
               "\":PASSWORD@\"";
    }

    if (!url->tls && (given->ca.len || given->cert.len || given->name.len)) {
        return "needs a rediss:// URL for \"ca=\", \"cert=\" and \"name=\"";
    }

    if ((given->cert.len == 0) != (given->key.len == 0)) {
        return "needs both \"cert=\" and \"key=\", or neither";
    }

    if (given->sentinel_user.len && given->sentinel_password_file.len == 0) {
        return "needs \"sentinel_password_file=\" with \"sentinel_user=\"";
    }

    if (!sentinel && given->sentinel_password_file.len) {
        return "has no use for \"sentinel_password_file=\"";
    }

    return NULL;
}


/* The first line of a file; nothing is read if no file is named. */
static ngx_int_t
read_password(ngx_conf_t *cf, ngx_str_t name, ngx_str_t *password)
{
    ngx_str_t   *first;
    ngx_array_t *lines;

    if (name.len == 0) {
        return NGX_OK;
    }

    lines = ngx_ssl_read_password_file(cf, &name);
    if (lines == NULL) {
        return NGX_ERROR;
    }

    first = lines->elts;

    if (first->len == 0) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "no password in \"%V\"",
                           &name);
        return NGX_ERROR;
    }

    /* nginx wipes its own copy once the configuration has been read */
    password->len = first->len;
    password->data = ngx_pstrdup(cf->pool, first);

    return password->data ? NGX_OK : NGX_ERROR;
}


static ngx_ssl_t *
create_ssl(ngx_conf_t *cf, parameters_t *given)
{
    ngx_ssl_t          *ssl;
    ngx_pool_cleanup_t *cleanup;

    ssl = ngx_pcalloc(cf->pool, sizeof(ngx_ssl_t));
    cleanup = ngx_pool_cleanup_add(cf->pool, 0);

    if (ssl == NULL || cleanup == NULL) {
        return NULL;
    }

    ssl->log = cf->log;

    if (ngx_ssl_create(ssl, NGX_SSL_TLSv1_2 | NGX_SSL_TLSv1_3, NULL) != NGX_OK)
    {
        return NULL;
    }

    cleanup->handler = ngx_ssl_cleanup_ctx;
    cleanup->data = ssl;

    /* the output buffer grows, and so moves, while a write waits */
    SSL_CTX_set_mode(ssl->ctx, SSL_MODE_ENABLE_PARTIAL_WRITE
                                   | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);

    if (ngx_ssl_trusted_certificate(cf, ssl, &given->ca, MAX_VERIFY_DEPTH)
            != NGX_OK
        || (given->ca.len == 0 && !SSL_CTX_set_default_verify_paths(ssl->ctx))
        || (given->cert.len
            && ngx_ssl_certificate(cf, ssl, &given->cert, &given->key, NULL)
                   != NGX_OK))
    {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "cannot load the certificates for Redis");
        return NULL;
    }

    SSL_CTX_set_verify(ssl->ctx, SSL_VERIFY_PEER, NULL);

    return ssl;
}


ngx_paste_redis_conf_t *
ngx_paste_redis_conf(ngx_conf_t *cf, ngx_uint_t first, ngx_flag_t sentinel)
{
    url_t                   url = { 0 };
    const char             *cause;
    parameters_t            given = { 0 };
    ngx_paste_redis_conf_t *conf;

    conf = ngx_pcalloc(cf->pool, sizeof(ngx_paste_redis_conf_t));

    if (conf == NULL
        || ngx_array_init(&conf->addresses, cf->pool, cf->args->nelts,
                          sizeof(ngx_paste_redis_address_t))
               != NGX_OK
        || read_arguments(cf, first, &conf->addresses, &url, &given) != NGX_OK)
    {
        return NULL;
    }

    cause = find_conflict(conf, &url, &given, sentinel);
    if (cause) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "\"%V\" %s", cf->args->elts,
                           cause);
        return NULL;
    }

    conf->login = url.login;
    conf->login.ssl_name = given.name;

    if (url.tls) {
        conf->login.ssl = create_ssl(cf, &given);
        if (conf->login.ssl == NULL) {
            return NULL;
        }
    }

    conf->sentinel_login.user = given.sentinel_user;
    conf->sentinel_login.ssl = conf->login.ssl;
    conf->sentinel_login.ssl_name = given.name;

    if (read_password(cf, given.password_file, &conf->login.password) != NGX_OK
        || read_password(cf, given.sentinel_password_file,
                         &conf->sentinel_login.password)
               != NGX_OK)
    {
        return NULL;
    }

    return conf;
}


ngx_flag_t
ngx_paste_redis_address(ngx_paste_redis_address_t *address, ngx_str_t host,
                        long long port)
{
    size_t i;

    if (host.len == 0 || host.len > NGX_PASTE_REDIS_MAX_HOST || port < 1
        || port > 65535)
    {
        return 0;
    }

    for (i = 0; i < host.len; i++) {
        if (!isalnum(host.data[i]) && !memchr(".:-_", host.data[i], 4)) {
            return 0;
        }
    }

    address->host = host;
    address->port = (in_port_t) port;

    return 1;
}
