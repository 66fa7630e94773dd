/*
 * The "purge" directive, and the placeholders in it.
 */

#include "net/setting.h"
#include "service/purge_private.h"


#define SILENCE 10000

/* Tags in one call: what every Cloudflare plan takes. */
#define BATCH 100


static ngx_int_t read_parameter(ngx_conf_t *cf, ngx_paste_purge_t *purge,
                                ngx_str_t arg, ngx_str_t *ca);
static ngx_int_t check(ngx_conf_t *cf, ngx_paste_purge_t *purge);


static const char *const placeholders[PLACEHOLDERS] = {
    "tag", "tags", "tags_json", "url", "host", "path", "secret"
};


/*
 * Takes the text up to the next "$name" or "${name}" off the front of rest, and
 * leaves that name, or an empty one.  A "$" before anything else is text.
 */

static ngx_str_t
next_placeholder(ngx_str_t *rest, ngx_str_t *name)
{
    u_char    *p, *end = rest->data + rest->len;
    ngx_str_t  text = *rest;
    ngx_flag_t braced;

    name->len = 0;

    for (p = rest->data; p < end && name->len == 0; /* void */) {
        if (*p++ != '$' || p == end) {
            continue;
        }

        braced = *p == '{';
        name->data = p + braced;

        while (
            name->data + name->len < end
            && (isalpha(name->data[name->len]) || name->data[name->len] == '_'))
        {
            name->len++;
        }

        if (name->len) {
            text.len = p - 1 - text.data;
            p = name->data + name->len;
            p += braced && p < end && *p == '}';
        }
    }

    *rest = paste_bytes(p, end - p);

    return text;
}


static placeholder_t
find_placeholder(ngx_str_t name)
{
    placeholder_t i = 0;

    while (i < PLACEHOLDERS && !paste_str_is(name, placeholders[i])) {
        i++;
    }

    return i;
}


ngx_str_t
ngx_paste_purge_expand(ngx_pool_t *pool, ngx_str_t pattern,
                       const ngx_str_t *values)
{
    size_t    len = pattern.len + 1;
    u_char   *start, *p;
    ngx_str_t rest, name, text;

    for (rest = pattern; rest.len; /* void */) {
        (void) next_placeholder(&rest, &name);
        len += name.len ? values[find_placeholder(name)].len : 0;
    }

    start = p = ngx_pnalloc(pool, len);
    if (start == NULL) {
        return paste_bytes(NULL, 0);
    }

    for (rest = pattern; rest.len; /* void */) {
        text = next_placeholder(&rest, &name);
        p = ngx_sprintf(p, "%V", &text);

        if (name.len) {
            p = ngx_sprintf(p, "%V", &values[find_placeholder(name)]);
        }
    }

    *p = '\0';

    return paste_bytes(start, p - start);
}


static ngx_int_t
refuse(ngx_conf_t *cf, const char *cause)
{
    ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "\"purge\" %s", cause);

    return NGX_ERROR;
}


ngx_paste_purge_t *
ngx_paste_purge_create(ngx_conf_t *cf, ngx_paste_purge_t *others)
{
    ngx_str_t            *args = cf->args->elts, samples[PLACEHOLDERS];
    ngx_uint_t            i;
    ngx_paste_purge_t    *purge;
    ngx_paste_http_conf_t conf = { .calls = NGX_PASTE_HOOK_CALLS,
                                   .silence = SILENCE };

    purge = ngx_pcalloc(cf->pool, sizeof(ngx_paste_purge_t));

    if (purge == NULL
        || ngx_array_init(&purge->headers, cf->pool, 2, sizeof(ngx_str_t))
               != NGX_OK
        || ngx_array_init(&purge->bases, cf->pool, 1, sizeof(base_t)) != NGX_OK)
    {
        return NULL;
    }

    purge->next = others;
    purge->url = args[1];
    purge->method = paste_str("POST");

    for (i = 2; i < cf->args->nelts; i++) {
        if (read_parameter(cf, purge, args[i], &conf.ca) != NGX_OK) {
            return NULL;
        }
    }

    if (check(cf, purge) != NGX_OK) {
        return NULL;
    }

    for (i = 0; i < PLACEHOLDERS; i++) {
        samples[i] = paste_cstr(placeholders[i]);
    }

    samples[URL] = paste_str("https://paste_base_url/");
    samples[HOST] = paste_str("paste_base_url");
    samples[PATH] = paste_str("/");

    conf.url =
        (char *) ngx_paste_purge_expand(cf->temp_pool, purge->url, samples)
            .data;

    purge->hook.purges = 1;
    purge->hook.batch = purge->uses & PER_BATCH ? BATCH : 1;
    purge->hook.http = conf.url ? ngx_paste_http_create(cf, &conf) : NULL;

    return purge->hook.http ? purge : NULL;
}


static ngx_int_t
read_parameter(ngx_conf_t *cf, ngx_paste_purge_t *purge, ngx_str_t arg,
               ngx_str_t *ca)
{
    ngx_int_t status;
    ngx_str_t value, word, *header;

    if (ngx_paste_setting_is(arg, "body=", &purge->body)
        || ngx_paste_setting_is(arg, "ca=", ca))
    {
        return NGX_OK;
    }

    if (ngx_paste_setting_is(arg, "method=", &value)) {
        purge->method = value;

        return value.len && ngx_strcmp(value.data, "HEAD") != 0
                       && strspn((char *) value.data,
                                 "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_")
                              == value.len
                   ? NGX_OK
                   : refuse(cf, "needs a method in capitals, other than HEAD");
    }

    if (ngx_paste_setting_is(arg, "header=", &value)) {
        header = ngx_array_push(&purge->headers);
        if (header == NULL) {
            return NGX_ERROR;
        }

        *header = value;
        word.len = strcspn((char *) value.data, ": ");

        return word.len && value.data[word.len] == ':'
                       && !strpbrk((char *) value.data, CRLF)
                   ? NGX_OK
                   : refuse(cf, "needs each header as \"header=Name: value\"");
    }

    if (ngx_paste_setting_is(arg, "secret=", &value)) {
        return ngx_paste_setting_line(cf, value, &purge->secret);
    }

    if (ngx_paste_setting_is(arg, "accept=", &value)) {
        do {
            word = paste_str_split(&value, ',');
            status = ngx_atoi(word.data, word.len);

            if (status < 200 || status > MAX_STATUS) {
                return refuse(cf, "needs statuses as in \"accept=404,412\"");
            }

            purge->accepts[status] = 1;

        } while (value.len);

        return NGX_OK;
    }

    (void) ngx_paste_setting_unknown(cf, arg);

    return NGX_ERROR;
}


static ngx_int_t
note_placeholders(ngx_conf_t *cf, ngx_paste_purge_t *purge, ngx_str_t rest)
{
    ngx_str_t name;

    while (rest.len) {
        (void) next_placeholder(&rest, &name);

        if (name.len == 0) {
            break;
        }

        if (find_placeholder(name) == PLACEHOLDERS) {
            ngx_conf_log_error(
                NGX_LOG_EMERG, cf, 0,
                "unknown placeholder \"$%V\": \"purge\" has $tag, $tags, "
                "$tags_json, $url, $host, $path and $secret",
                &name);
            return NGX_ERROR;
        }

        purge->uses |= 1 << find_placeholder(name);
    }

    return NGX_OK;
}


static ngx_int_t
check(ngx_conf_t *cf, ngx_paste_purge_t *purge)
{
    ngx_str_t *headers = purge->headers.elts;
    ngx_uint_t i;

    if (note_placeholders(cf, purge, purge->url) != NGX_OK) {
        return NGX_ERROR;
    }

    if (purge->uses & PER_BATCH) {
        return refuse(
            cf, "takes $tags and $tags_json only in a header or the body");
    }

    if (note_placeholders(cf, purge, purge->body) != NGX_OK) {
        return NGX_ERROR;
    }

    for (i = 0; i < purge->headers.nelts; i++) {
        if (note_placeholders(cf, purge, headers[i]) != NGX_OK) {
            return NGX_ERROR;
        }
    }

    if ((purge->uses & ~(1 << SECRET)) == 0) {
        return refuse(cf, "does not say what to purge: use $tag or $url");
    }

    if ((purge->uses & PER_BATCH) && (purge->uses & (PER_URL | 1 << TAG))) {
        return refuse(cf,
                      "cannot mix a list of tags with one item's tag or URL");
    }

    if ((purge->uses >> SECRET & 1) != (purge->secret.len != 0)) {
        return refuse(cf, "needs both \"secret=\" and $secret, or neither");
    }

    return NGX_OK;
}


ngx_int_t
ngx_paste_purge_site(ngx_conf_t *cf, ngx_paste_store_t *store, ngx_str_t site,
                     ngx_str_t base_url)
{
    base_t            *base, *last;
    ngx_paste_purge_t *purge;

    for (purge = store->purge; purge != NULL; purge = purge->next) {
        if (!(purge->uses & PER_URL)) {
            continue;
        }

        if (base_url.len == 0) {
            return refuse(cf, "by URL needs \"paste_base_url\" wherever its "
                              "store is mounted");
        }

        base = purge->bases.elts;
        last = base + purge->bases.nelts;

        while (base < last
               && !(paste_str_equal(base->site, site)
                    && paste_str_equal(base->base_url, base_url)))
        {
            base++;
        }

        if (base == last) {
            base = ngx_array_push(&purge->bases);
            if (base == NULL) {
                return NGX_ERROR;
            }

            *base = (base_t){ site, base_url };
        }
    }

    return NGX_OK;
}
