/*
 * Making a purge's calls.  Tags are hex digits and ids are percent-encoded, so
 * no user's text can break out of a header or a JSON string.
 */

#include "service/purge_private.h"

#include <ngx_md5.h>

#include "model/item.h"
#include "model/tag.h"


#define TIMEOUT 10000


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
    ngx_paste_purge_t *purge;
    ngx_str_t          values[PLACEHOLDERS];
    ngx_str_t          site;
    ngx_str_t          id;   /* percent-encoded */
    ngx_uint_t         next; /* counts through each base's routes */
} run_t;


static ngx_int_t purge_keys(ngx_paste_task_t *task, ngx_paste_hook_t *hook,
                            ngx_str_t *keys, ngx_uint_t count);
static ngx_int_t next_url(ngx_paste_task_t *task, void *data);
static ngx_int_t call(ngx_paste_task_t *task, run_t *run);
static ngx_int_t answered(ngx_paste_task_t *task, void *data);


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
        purge->hook.handler = purge_keys;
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
        headers[i] = (char *) ngx_paste_purge_expand(task->pool, patterns[i],
                                                     run->values)
                         .data;
        if (headers[i] == NULL) {
            return NGX_ERROR;
        }
    }

    request.method = (char *) purge->method.data;
    request.url =
        (char *) ngx_paste_purge_expand(task->pool, purge->url, run->values)
            .data;
    request.headers = headers;
    request.body[0] =
        ngx_paste_purge_expand(task->pool, purge->body, run->values);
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
