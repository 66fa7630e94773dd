/*
 * Targets are split where a browser splits them, and then copied, not rebuilt.
 * What a browser would resolve against our own address ("http:a", "/a") is
 * refused.
 */

#include "model/host.h"
#include "model/target.h"


#define SCHEME_MAX 32

#define DEFAULT_PORT (-1)


typedef struct {
    paste_str_t  scheme;
    paste_str_t  head; /* all that precedes the host */
    paste_host_t host;
    int64_t      port;
    paste_str_t  tail; /* all that follows the host */
    paste_str_t  path; /* with the query and fragment */
} url_t;


static bool
is_visible(unsigned char c)
{
    return c > ' ' && c < 0x7f;
}


/* How many bytes precede the first that is in set. */
static size_t
span_until(paste_str_t s, const char *set)
{
    paste_str_t rest;

    for (/* void */; *set; set++) {
        rest = s;
        s = paste_str_split(&rest, *set);
    }

    return s.len;
}


static bool
is_scheme(paste_str_t name)
{
    return name.len != 0 && name.len <= SCHEME_MAX
           && paste_is_letter(name.data[0]) && paste_str_is_word(name, "+-.");
}


static bool
is_among(paste_str_t scheme, paste_str_t schemes)
{
    while (schemes.len) {
        if (paste_str_alike(scheme, paste_str_split(&schemes, ' '))) {
            return true;
        }
    }

    return false;
}


bool
paste_target_scheme_is_safe(paste_str_t scheme)
{
    return is_scheme(scheme)
           && !is_among(scheme, paste_str("javascript vbscript data file blob "
                                          "filesystem about view-source jar"));
}


static bool
split_authority(const paste_pool_t *pool, paste_str_t text, url_t *url,
                paste_error_t *error)
{
    size_t      len;
    paste_str_t host, port;

    host = paste_bytes(text.data, span_until(text, "/?#\\"));
    url->path = paste_str_skip(text, host.len);

    host = paste_str_last(host, '@');

    len = paste_str_starts(host, paste_str("[")) ? span_until(host, "]") : 0;
    len += span_until(paste_str_skip(host, len), ":");

    port = paste_str_skip(host, len < host.len ? len + 1 : len);
    host.len = len;

    url->head.len = host.data - url->head.data;
    url->tail = paste_str_skip(text, host.data + host.len - text.data);

    if (!paste_host_parse(pool, host, &url->host, error)) {
        return false;
    }

    if (port.len && (!paste_str_number(port, &url->port) || url->port > 65535))
    {
        return paste_invalid(error, "has an invalid port");
    }

    return true;
}


/* text starts with a scheme and a colon. */
static bool
split(const paste_pool_t *pool, paste_str_t text, url_t *url,
      paste_error_t *error)
{
    bool        slashes, special;
    paste_str_t rest;

    rest = text;

    *url = (url_t){ .head = text, .port = DEFAULT_PORT };
    url->scheme = paste_str_split(&rest, ':');

    slashes = paste_str_starts(rest, paste_str("//"));
    special = is_among(url->scheme, paste_str("https http ftp ws wss"));

    if (slashes && (special || span_until(paste_str_skip(rest, 2), "/?#"))) {
        return split_authority(pool, paste_str_skip(rest, 2), url, error);
    }

    if (special) {
        return paste_invalid(error,
                             "has no host: \"//\" must follow the scheme");
    }

    return rest.len != 0 || paste_invalid(error, "has nothing but a scheme");
}


static bool
check_characters(paste_str_t text, paste_error_t *error)
{
    size_t        i;
    unsigned char c;

    if (!paste_str_is_utf8(text)) {
        return paste_invalid(error, "is not valid UTF-8");
    }

    for (i = 0; i < text.len; i++) {
        c = text.data[i];

        if (c < ' ' || c == 0x7f || (c == 0xc2 && text.data[i + 1] < 0xa0)) {
            return paste_invalid(error, "has a control character");
        }
    }

    return true;
}


/* Whether text starts like "example.com/a" or "localhost:8080". */
static bool
starts_with_host(paste_str_t text)
{
    int64_t     port;
    paste_str_t name;

    text.len = span_until(text, "/?#\\");

    if (span_until(text, "@") < text.len) {
        return false;
    }

    name = paste_str_split(&text, ':');

    return (span_until(name, ".") < name.len || paste_str_is(name, "localhost"))
           && (text.len == 0 || paste_str_number(text, &port));
}


/* Sees to it that text starts with one of schemes. */
static bool
check_scheme(const paste_pool_t *pool, paste_str_t *text, paste_str_t schemes,
             paste_error_t *error)
{
    paste_str_t    scheme, prefix;
    unsigned char *p;

    scheme = paste_bytes(text->data, span_until(*text, ":"));

    if (scheme.len < text->len && is_among(scheme, schemes)) {
        return true;
    }

    if (starts_with_host(*text)) {
        scheme = paste_str("https");

    } else if (scheme.len == text->len || !is_scheme(scheme)) {
        return paste_invalid(error, "has no host: it must look like "
                                    "https://example.com/page");
    }

    if (!is_among(scheme, schemes)) {
        return paste_invalid(
            error, paste_format(pool,
                                "has the scheme \"%.*s\", which is not allowed "
                                "(allowed: %.*s)",
                                (int) scheme.len, scheme.data,
                                (int) schemes.len, schemes.data));
    }

    prefix = paste_str("https://");

    p = paste_alloc(pool, prefix.len + text->len);
    if (p == NULL) {
        return paste_no_memory(error);
    }

    paste_append(paste_append(p, prefix), *text);
    *text = paste_bytes(p, prefix.len + text->len);

    return true;
}


static bool
encode(const paste_pool_t *pool, const url_t *url, paste_str_t *text)
{
    unsigned char *p;

    /* Only a host that was turned into punycode lies outside the text. */
    if (paste_str_is_ascii(*text) && span_until(*text, " ") == text->len
        && (url->host.ascii.len == 0
            || url->host.ascii.data == text->data + url->head.len))
    {
        return true;
    }

    p = paste_alloc(pool, 3 * text->len + url->host.ascii.len);
    if (p == NULL) {
        return false;
    }

    text->data = p;

    p = paste_percent_encode(p, url->head, is_visible);
    p = paste_append(p, url->host.ascii);
    p = paste_percent_encode(p, url->tail, is_visible);

    text->len = p - text->data;

    return true;
}


bool
paste_target_check(const paste_pool_t *pool, paste_str_t input,
                   paste_str_t schemes, paste_target_t *target,
                   paste_error_t *error)
{
    url_t url;

    input = paste_str_trim(input);

    if (input.len == 0) {
        return paste_invalid(error, "is empty");
    }

    if (input.len > PASTE_TARGET_MAX) {
        return paste_invalid(error, "is longer than 16 KB (16384 bytes)");
    }

    if (!check_characters(input, error)
        || !check_scheme(pool, &input, schemes, error)
        || !split(pool, input, &url, error))
    {
        return false;
    }

    if (!encode(pool, &url, &input)) {
        return paste_no_memory(error);
    }

    if (input.len > PASTE_TARGET_MAX) {
        return paste_invalid(error,
                             "is longer than 16 KB (16384 bytes) once encoded");
    }

    target->url = input;
    target->host = url.host.reached;

    return true;
}


/* A site that is on both default ports is one site. */
static bool
split_web_address(const paste_pool_t *pool, paste_str_t text, url_t *url)
{
    paste_error_t ignored;

    if (!split(pool, text, url, &ignored)
        || !is_among(url->scheme, paste_str("https http")))
    {
        return false;
    }

    if (url->port == (paste_str_is(url->scheme, "http") ? 80 : 443)) {
        url->port = DEFAULT_PORT;
    }

    return true;
}


static bool
is_dots(paste_str_t segment)
{
    return paste_str_is(segment, ".") || paste_str_is(segment, "..");
}


/* What nginx's $uri is once a browser has sent path, plus a final slash. */
static bool
normalize(const paste_pool_t *pool, paste_str_t *path)
{
    size_t         i, len;
    paste_str_t    rest, segment;
    unsigned char *p;

    path->len = span_until(*path, "?#");

    p = paste_alloc(pool, 2 * path->len + 2);
    if (p == NULL) {
        return false;
    }

    rest.data = p + path->len + 2;
    rest.len = paste_percent_decode(rest.data, *path, false) - rest.data;

    for (i = 0; i < rest.len; i++) {
        rest.data[i] = rest.data[i] == '\\' ? '/' : rest.data[i];
    }

    p[0] = '/';
    len = 1;

    while (rest.len) {
        segment = paste_str_split(&rest, '/');

        if (segment.len != 0 && !is_dots(segment)) {
            len = paste_append(p + len, segment) - p;
            p[len++] = '/';

        } else if (segment.len == 2 && len > 1) {
            len = paste_str_last(paste_bytes(p, len - 1), '/').data - p;
        }
    }

    *path = paste_bytes(p, len);

    return true;
}


bool
paste_target_is_under(const paste_pool_t *pool, paste_str_t url,
                      paste_str_t base, paste_str_t *rest)
{
    url_t ours, theirs;

    if (!split_web_address(pool, base, &ours)
        || !split_web_address(pool, url, &theirs)
        || !paste_str_equal(ours.host.reached, theirs.host.reached)
        || ours.port != theirs.port || !normalize(pool, &ours.path)
        || !normalize(pool, &theirs.path)
        || !paste_str_starts(theirs.path, ours.path))
    {
        return false;
    }

    *rest = paste_str_skip(theirs.path, ours.path.len);
    rest->len -= rest->len != 0;

    return true;
}


/* Not ";": some servers read "..;" as "..". */
static bool
fits_segment(unsigned char c)
{
    return paste_is_alnum_or(c, "-._~!$&'()*+,=:@");
}


static bool
fits_query(unsigned char c)
{
    return is_visible(c) && c != '#';
}


/* p follows what there is of the URL so far. */
static unsigned char *
append_path(unsigned char *p, paste_str_t path)
{
    paste_str_t    rest, segment;
    unsigned char *start;

    start = p;

    for (rest = path; rest.len; /* void */) {
        segment = paste_str_split(&rest, '/');

        if (segment.len == 0 || is_dots(segment)) {
            continue;
        }

        if (p[-1] != '/') {
            *p++ = '/';
        }

        p = paste_percent_encode(p, segment, fits_segment);
    }

    if (p != start && path.data[path.len - 1] == '/') {
        *p++ = '/';
    }

    return p;
}


/* Writes "&NAME&", decoded, so that "r%65f" does not get past "ref". */
static unsigned char *
put_name(unsigned char *p, paste_str_t param)
{
    *p++ = '&';
    p = paste_percent_decode(p, paste_str_split(&param, '='), true);
    *p++ = '&';

    return p;
}


/* stored is empty or starts with "?"; scratch holds all of both's names. */
static unsigned char *
append_query(unsigned char *p, paste_str_t stored, paste_str_t query,
             unsigned char *scratch)
{
    size_t         count;
    paste_str_t    names, name, param;
    unsigned char *start;

    start = p;
    p = paste_append(p, stored);

    names.data = name.data = scratch;
    stored = paste_str_skip(stored, stored.len != 0);

    while (stored.len) {
        name.data = put_name(name.data, paste_str_split(&stored, '&'));
    }

    names.len = name.data - names.data;

    for (count = 0; query.len && count < PASTE_FORWARD_MAX_PARAMS; count++) {
        param = paste_str_split(&query, '&');
        name.len = put_name(name.data, param) - name.data;

        if (param.len == 0 || paste_str_find(names, name) < names.len) {
            continue;
        }

        if (p == start) {
            *p++ = '?';

        } else if (p != start + 1 && p[-1] != '&') {
            *p++ = '&';
        }

        p = paste_percent_encode(p, param, fits_query);
    }

    return p;
}


paste_str_t
paste_target_forward(const paste_pool_t *pool, paste_str_t url,
                     paste_str_t path, paste_str_t query)
{
    size_t         size, head, fragment;
    unsigned char *start, *p;

    fragment = span_until(url, "#");
    head = span_until(url, "?#");

    if (head == 0) {
        return url;
    }

    size = url.len + 3 * (path.len + query.len) + 2;

    start = paste_alloc(pool, size + 2 * (fragment - head) + query.len + 4);
    if (start == NULL) {
        return paste_bytes(NULL, 0);
    }

    p = paste_append(start, paste_bytes(url.data, head));
    p = append_path(p, path);
    p = append_query(p, paste_bytes(url.data + head, fragment - head), query,
                     start + size);
    p = paste_append(p, paste_str_skip(url, fragment));

    return paste_bytes(start, p - start);
}
