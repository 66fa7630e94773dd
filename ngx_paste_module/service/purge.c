/*
 * A purge is a call with placeholders in its URL, headers and body.  Those that
 * it uses decide whether it is made for a batch of items, for each item, or for
 * each URL of each item.  Tags are hex digits and ids are percent-encoded, so
 * no user's text can break out of a header or a JSON string.
 */

#include "service/purge.h"

#include <ngx_md5.h>

#include "model/item.h"
#include "model/tag.h"
#include "net/setting.h"
#include "service/hook.h"


#define SILENCE 10000
#define TIMEOUT 10000

/* Tags in one call: what every Cloudflare plan takes. */
#define BATCH 100

#define MAX_STATUS 599


typedef enum {
    TAG,
    TAGS,
    TAGS_JSON,
    URL,
    HOST,
    PATH,
    SECRET,
    PLACEHOLDERS
} placeholder_t;

static const char *const placeholders[PLACEHOLDERS] = {
    "tag", "tags", "tags_json", "url", "host", "path", "secret"
};

#define PER_BATCH (1 << TAGS | 1 << TAGS_JSON)
#define PER_URL   (1 << URL | 1 << HOST | 1 << PATH)


/* Under a base URL, what a shared cache may keep of an item. */
static const struct {
    const char *before;
    const char *after;
} routes[] = {
    { "", "" },
    { "", "+" },
    { "raw/", "" },
    { "qr/", "" },
};


typedef struct {
    ngx_str_t site;
    ngx_str_t base_url;
} base_t;


struct ngx_paste_purge_s {
    ngx_paste_hook_t   hook;
    ngx_paste_purge_t *next;

    ngx_str_t   url;
    ngx_str_t   method;
    ngx_array_t headers; /* of ngx_str_t */
    ngx_str_t   body;
    ngx_str_t   secret;
    ngx_uint_t  uses; /* a bit for each placeholder */
    u_char      accepts[MAX_STATUS + 1];

    ngx_array_t bases; /* of base_t, if it uses URLs */
};


typedef struct {
    ngx_paste_purge_t *purge;
    ngx_str_t          values[PLACEHOLDERS];
    ngx_str_t          site;
    ngx_str_t          id;   /* percent-encoded */
    ngx_uint_t         next; /* counts through each base's routes */
} run_t;


static ngx_int_t read_parameter(ngx_conf_t *cf, ngx_paste_purge_t *purge,
                                ngx_str_t arg, ngx_str_t *ca);
static ngx_int_t check(ngx_conf_t *cf, ngx_paste_purge_t *purge);
static ngx_int_t purge_keys(ngx_paste_task_t *task, ngx_paste_hook_t *hook,
                            ngx_str_t *keys, ngx_uint_t count);
static ngx_int_t next_url(ngx_paste_task_t *task, void *data);
static ngx_int_t call(ngx_paste_task_t *task, run_t *run);
static ngx_int_t answered(ngx_paste_task_t *task, void *data);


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


/* With a NUL after it; its data is NULL when memory runs out. */

static ngx_str_t
expand(ngx_pool_t *pool, ngx_str_t pattern, const ngx_str_t *values)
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

    conf.url = (char *) expand(cf->temp_pool, purge->url, samples).data;

    purge->hook.purges = 1;
    purge->hook.batch = purge->uses & PER_BATCH ? BATCH : 1;
    purge->hook.handler = purge_keys;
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


static void
digest(ngx_md5_t *md5, ngx_str_t s)
{
    if (s.len) {
        ngx_md5_update(md5, s.data, s.len);
    }

    ngx_md5_update(md5, "", 1);
}


/*
 * Nodes that would make the same calls share one queue, whatever their secret.
 * A cache on the loopback address is another cache on each machine.
 */

static ngx_str_t
name_queue(ngx_cycle_t *cycle, ngx_paste_purge_t *purge)
{
    u_char     sum[16], *name;
    base_t    *bases = purge->bases.elts;
    ngx_md5_t  md5;
    ngx_str_t *headers = purge->headers.elts;
    ngx_uint_t i;

    ngx_md5_init(&md5);

    digest(&md5, purge->url);
    digest(&md5, purge->method);
    digest(&md5, purge->body);

    for (i = 0; i < purge->headers.nelts; i++) {
        digest(&md5, headers[i]);
    }

    for (i = 0; i < purge->bases.nelts; i++) {
        digest(&md5, bases[i].site);
        digest(&md5, bases[i].base_url);
    }

    if (ngx_paste_http_is_local(purge->hook.http)) {
        digest(&md5, cycle->hostname);
    }

    ngx_md5_final(sum, &md5);

    name = ngx_pnalloc(cycle->pool, 2 * sizeof(sum));
    if (name != NULL) {
        ngx_hex_dump(name, sum, sizeof(sum));
    }

    return paste_bytes(name, 2 * sizeof(sum));
}


ngx_int_t
ngx_paste_purge_start(ngx_cycle_t *cycle, ngx_paste_store_t *store)
{
    ngx_paste_purge_t *purge;

    for (purge = store->purge; purge != NULL; purge = purge->next) {
        purge->hook.name = name_queue(cycle, purge);

        if (purge->hook.name.data == NULL
            || ngx_paste_hook_start(cycle, store, &purge->hook) != NGX_OK)
        {
            return NGX_ERROR;
        }
    }

    return NGX_OK;
}


static ngx_int_t
list_tags(ngx_paste_task_t *task, run_t *run, ngx_str_t *keys, ngx_uint_t count)
{
    u_char    *words, *json;
    ngx_str_t *values = run->values;
    ngx_uint_t i;

    words = values[TAGS].data =
        ngx_pnalloc(task->pool, count * (PASTE_TAG_LEN + 1));
    json = values[TAGS_JSON].data =
        ngx_pnalloc(task->pool, count * (PASTE_TAG_LEN + 3) + 1);

    if (words == NULL || json == NULL) {
        return NGX_ERROR;
    }

    for (i = 0; i < count; i++) {
        values[TAG] = paste_cache_tag(&task->memory, keys[i]);
        if (values[TAG].data == NULL) {
            return NGX_ERROR;
        }

        words = ngx_sprintf(words, i ? " %V" : "%V", &values[TAG]);
        json = ngx_sprintf(json, i ? ",\"%V\"" : "[\"%V\"", &values[TAG]);
    }

    *json++ = ']';

    values[TAGS].len = words - values[TAGS].data;
    values[TAGS_JSON].len = json - values[TAGS_JSON].data;

    return NGX_OK;
}


static ngx_int_t
purge_keys(ngx_paste_task_t *task, ngx_paste_hook_t *hook, ngx_str_t *keys,
           ngx_uint_t count)
{
    run_t    *run;
    u_char   *last;
    ngx_str_t id;

    run = ngx_pcalloc(task->pool, sizeof(run_t));

    if (run == NULL || list_tags(task, run, keys, count) != NGX_OK) {
        return NGX_ERROR;
    }

    run->purge = (ngx_paste_purge_t *) hook;
    run->values[SECRET] = run->purge->secret;

    if (!(run->purge->uses & PER_URL)) {
        return call(task, run);
    }

    id = paste_key_id(keys[0]);

    run->site = paste_bytes(keys[0].data, keys[0].len - id.len - 1);

    run->id.data = ngx_pnalloc(task->pool, 3 * id.len);
    if (run->id.data == NULL) {
        return NGX_ERROR;
    }

    last = (u_char *) ngx_escape_uri(run->id.data, id.data, id.len,
                                     NGX_ESCAPE_URI_COMPONENT);
    run->id.len = last - run->id.data;

    return next_url(task, run);
}


static ngx_int_t
next_url(ngx_paste_task_t *task, void *data)
{
    run_t *run = data;

    base_t    *base;
    ngx_str_t  rest, *values = run->values;
    ngx_uint_t route;

    do {
        if (run->next == run->purge->bases.nelts * paste_countof(routes)) {
            return NGX_OK;
        }

        base = (base_t *) run->purge->bases.elts
               + run->next / paste_countof(routes);
        route = run->next++ % paste_countof(routes);

    } while (!paste_str_equal(base->site, run->site));

    rest = values[URL] = paste_cstr(
        paste_format(&task->memory, "%.*s%s%.*s%s", (int) base->base_url.len,
                     base->base_url.data, routes[route].before,
                     (int) run->id.len, run->id.data, routes[route].after));

    if (!paste_str_starts(rest, base->base_url)) {
        return NGX_ERROR;
    }

    /* "https:", "", the host, and what follows its slash. */

    (void) paste_str_split(&rest, '/');
    (void) paste_str_split(&rest, '/');
    values[HOST] = paste_str_split(&rest, '/');
    values[PATH] = paste_bytes(rest.data - 1, rest.len + 1);

    ngx_paste_then(task, next_url, run);

    return call(task, run);
}


static ngx_int_t
call(ngx_paste_task_t *task, run_t *run)
{
    const char             **headers;
    ngx_uint_t               i;
    ngx_paste_purge_t       *purge = run->purge;
    ngx_str_t               *patterns = purge->headers.elts;
    ngx_paste_http_request_t request = { .timeout = TIMEOUT };

    headers =
        ngx_pcalloc(task->pool, (purge->headers.nelts + 1) * sizeof(char *));
    if (headers == NULL) {
        return NGX_ERROR;
    }

    for (i = 0; i < purge->headers.nelts; i++) {
        headers[i] = (char *) expand(task->pool, patterns[i], run->values).data;
        if (headers[i] == NULL) {
            return NGX_ERROR;
        }
    }

    request.method = (char *) purge->method.data;
    request.url = (char *) expand(task->pool, purge->url, run->values).data;
    request.headers = headers;
    request.body[0] = expand(task->pool, purge->body, run->values);
    request.keep = NGX_PASTE_HOOK_ANSWER;

    if (request.url == NULL || request.body[0].data == NULL) {
        return NGX_ERROR;
    }

    ngx_paste_then(task, answered, purge);

    return ngx_paste_http_call(task, purge->hook.http, &request);
}


static ngx_int_t
answered(ngx_paste_task_t *task, void *data)
{
    ngx_paste_purge_t *purge = data;

    ngx_paste_http_response_t *response = task->result;

    if (response->status <= MAX_STATUS && purge->accepts[response->status]) {
        return NGX_OK;
    }

    return ngx_paste_hook_answered(&purge->hook, response);
}
