/*
 * A connection string, taken apart so that libpq is given one address at a
 * time: left to itself it would look names up on the event loop, and wait for
 * a silent host for ever.
 */

#include "net/postgres_private.h"

#include "model/str.h"


#define CONNECT_TIMEOUT 2000

/* Keywords that we add, and the NULL that ends them. */
#define MAX_ADDED 8


static ngx_flag_t
is_one_of(const char *word, const char *const *words)
{
    for (/* void */; *words; words++) {
        if (ngx_strcmp(word, *words) == 0) {
            return 1;
        }
    }

    return 0;
}


static char *
terminated(ngx_conf_t *cf, ngx_str_t s)
{
    u_char *copy;

    copy = ngx_pcalloc(cf->pool, s.len + 1);

    if (copy && s.len) {
        ngx_memcpy(copy, s.data, s.len);
    }

    return (char *) copy;
}


static ngx_str_t
option(const PQconninfoOption *options, const char *keyword)
{
    for (/* void */; options->keyword; options++) {
        if (options->val && ngx_strcmp(options->keyword, keyword) == 0) {
            return paste_cstr(options->val);
        }
    }

    return paste_str("");
}


static ngx_uint_t
list_length(ngx_str_t list)
{
    size_t     i;
    ngx_uint_t n;

    n = (list.len != 0);

    for (i = 0; i < list.len; i++) {
        n += (list.data[i] == ',');
    }

    return n;
}


static ngx_int_t
add_host(ngx_conf_t *cf, ngx_paste_pg_conninfo_t *info, ngx_str_t name,
         ngx_str_t address, ngx_str_t port)
{
    ngx_int_t            number;
    ngx_paste_pg_host_t *host;

    number = port.len ? ngx_atoi(port.data, port.len) : 1;

    if (number < 1 || number > 65535) {
        /* not quoted: a URI that lacks its "@" has the password here */
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "invalid port in the connection string");
        return NGX_ERROR;
    }

    host = ngx_array_push(&info->hosts);
    if (host == NULL) {
        return NGX_ERROR;
    }

    if (address.len == 0 && name.len && name.data[0] != '/'
        && name.data[0] != '@') {
        address = name;
    }

    host->host = terminated(cf, name.len ? name : address);
    host->port = terminated(cf, port);
    host->look_up = paste_bytes(terminated(cf, address), address.len);

    return host->host && host->port && host->look_up.data ? NGX_OK : NGX_ERROR;
}


static ngx_int_t
add_hosts(ngx_conf_t *cf, ngx_paste_pg_conninfo_t *info,
          const PQconninfoOption *options)
{
    ngx_str_t  names, addresses, ports, port;
    ngx_uint_t n, nnames, naddresses, nports;

    names = option(options, "host");
    addresses = option(options, "hostaddr");
    ports = option(options, "port");

    nnames = list_length(names);
    naddresses = list_length(addresses);
    nports = list_length(ports);

    n = ngx_max(nnames, naddresses);
    n = ngx_max(n, 1);

    if ((nnames && naddresses && nnames != naddresses)
        || (nports > 1 && nports != n))
    {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "the lists of hosts and ports in the connection "
                           "string differ in length");
        return NGX_ERROR;
    }

    if (ngx_array_init(&info->hosts, cf->pool, n, sizeof(ngx_paste_pg_host_t))
        != NGX_OK)
    {
        return NGX_ERROR;
    }

    while (n--) {
        port = nports > 1 ? paste_str_split(&ports, ',') : ports;

        if (add_host(cf, info, paste_str_split(&names, ','),
                     paste_str_split(&addresses, ','), port)
            != NGX_OK)
        {
            return NGX_ERROR;
        }
    }

    return NGX_OK;
}


/* A copy of the value; files are relative to the configuration, as nginx's. */
static const char *
value_of(ngx_conf_t *cf, const PQconninfoOption *given)
{
    ngx_str_t value;

    static const char *const files[] = { "passfile",    "sslcert", "sslkey",
                                         "sslrootcert", "sslcrl",  "sslcrldir",
                                         NULL };

    value = paste_cstr(given->val);

    if (is_one_of(given->keyword, files) && !paste_str_is(value, "system")
        && ngx_conf_full_name(cf->cycle, &value, 1) != NGX_OK)
    {
        return NULL;
    }

    return terminated(cf, value);
}


static ngx_int_t
add_keywords(ngx_conf_t *cf, ngx_paste_pg_conninfo_t *info,
             const PQconninfoOption *options, ngx_flag_t writable)
{
    ngx_uint_t              n;
    const char            **keywords, **values;
    const PQconninfoOption *given;

    static const char *const ours[] = { "host", "hostaddr", "port", NULL };

    n = MAX_ADDED;

    for (given = options; given->keyword; given++) {
        n++;
    }

    keywords = ngx_pcalloc(cf->pool, 2 * n * sizeof(char *));
    if (keywords == NULL) {
        return NGX_ERROR;
    }

    values = keywords + n;

    for (n = 0; ours[n]; n++) {
        keywords[n] = ours[n];
    }

    /* of two equal keywords libpq takes the later */

    keywords[n] = "fallback_application_name";
    values[n++] = "ngx_paste";

    /* its default, "prefer", may ask Kerberos and DNS on the event loop */
    keywords[n] = "gssencmode";
    values[n++] = "disable";

    for (given = options; given->keyword; given++) {
        if (given->val && *given->val && !is_one_of(given->keyword, ours)) {
            keywords[n] = terminated(cf, paste_cstr(given->keyword));
            values[n] = value_of(cf, given);

            if (keywords[n] == NULL || values[n++] == NULL) {
                return NGX_ERROR;
            }
        }
    }

    keywords[n] = "client_encoding";
    values[n++] = "UTF8";

    if (writable) {
        keywords[n] = "target_session_attrs";
        values[n] = "read-write";
    }

    info->keywords = keywords;
    info->values = values;

    return NGX_OK;
}


static ngx_int_t
set_name(ngx_conf_t *cf, ngx_paste_pg_conninfo_t *info, ngx_flag_t writable)
{
    u_char              *p, *last;
    u_char               name[256];
    ngx_uint_t           i;
    ngx_paste_pg_host_t *hosts = info->hosts.elts;

    last = name + sizeof(name);
    p = ngx_slprintf(name, last, writable ? "postgres" : "postgres replica");

    for (i = 0; i < info->hosts.nelts; i++) {
        p = ngx_slprintf(p, last, "%s%s%s%s", i ? "," : " ",
                         *hosts[i].host ? hosts[i].host : "(local socket)",
                         *hosts[i].port ? ":" : "", hosts[i].port);
    }

    info->name.len = p - name;
    info->name.data = (u_char *) terminated(cf, paste_bytes(name, p - name));

    return info->name.data ? NGX_OK : NGX_ERROR;
}


static ngx_int_t
use_options(ngx_conf_t *cf, ngx_paste_pg_conninfo_t *info,
            const PQconninfoOption *options, ngx_flag_t writable)
{
    ngx_int_t seconds;
    ngx_str_t timeout;

    if (option(options, "service").len) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "\"service\" is not supported in the connection "
                           "string: name the hosts there");
        return NGX_ERROR;
    }

    timeout = option(options, "connect_timeout");
    seconds = timeout.len ? ngx_atoi(timeout.data, timeout.len) : 0;

    if (seconds == NGX_ERROR || seconds > 3600) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "\"connect_timeout\" must be a number of seconds, "
                           "3600 at most");
        return NGX_ERROR;
    }

    info->connect_timeout = seconds ? seconds * 1000 : CONNECT_TIMEOUT;

    if (add_hosts(cf, info, options) != NGX_OK
        || add_keywords(cf, info, options, writable) != NGX_OK)
    {
        return NGX_ERROR;
    }

    return set_name(cf, info, writable);
}


/* What libpq quotes may be the password, unless it is an unknown keyword. */
static void
log_syntax_error(ngx_conf_t *cf, const char *error)
{
    size_t    len;
    ngx_str_t text = paste_cstr(error);

    if (paste_str_starts(text, paste_str("invalid connection option"))
        || paste_str_starts(text, paste_str("invalid URI query parameter")))
    {
        len = strcspn(error, "\n");

    } else if (paste_str_starts(text, paste_str("missing \"=\""))) {
        error = "expected keyword=value, or a postgresql:// URI";
        len = ngx_strlen(error);

    } else {
        len = strcspn(error, ":\"\n");
    }

    ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "invalid connection string: %*s",
                       len, error);
}


ngx_int_t
ngx_paste_pg_parse(ngx_conf_t *cf, ngx_paste_pg_conninfo_t *info,
                   ngx_str_t text, ngx_flag_t writable)
{
    char             *copy, *error;
    ngx_int_t         rc;
    PQconninfoOption *options;

    copy = terminated(cf, text);
    if (copy == NULL) {
        return NGX_ERROR;
    }

    options = PQconninfoParse(copy, &error);

    if (options == NULL) {
        log_syntax_error(cf, error ? error : "out of memory");
        PQfreemem(error);
        return NGX_ERROR;
    }

    rc = use_options(cf, info, options, writable);

    PQconninfoFree(options);

    return rc;
}
