/*
 * A scan posts one JSON object.  A paste's bytes are its last member, encoded a
 * piece at a time as they are read, so that no turn of the event loop is long.
 */

#include "service/scan.h"

#include "net/setting.h"
#include "service/hook.h"
#include "store/body.h"
#include "store/db.h"


#define SILENCE 30000
#define TIMEOUT 60000

/* Of a larger paste, the scanner gets this much. */
#define MAX_CONTENT (16 * 1024 * 1024L)

#define MAX_REASON 500


struct ngx_paste_scan_s {
    ngx_paste_hook_t hook;
    const char      *url;
    const char      *headers[3];
};


typedef struct {
    ngx_paste_scan_t *scan;
    ngx_str_t         key;
    ngx_str_t         json; /* so far */

    ngx_str_t body;
    size_t    size; /* to be sent of it */
    size_t    offset;
    ngx_str_t raw; /* read, and not yet encoded */
} run_t;


static ngx_int_t scan_key(ngx_paste_task_t *task, ngx_paste_hook_t *hook,
                          ngx_str_t *keys, ngx_uint_t count);
static ngx_int_t describe(ngx_paste_task_t *task, void *data);
static ngx_int_t read_piece(ngx_paste_task_t *task, run_t *run);
static ngx_int_t add_piece(ngx_paste_task_t *task, void *data);
static ngx_int_t post(ngx_paste_task_t *task, run_t *run);
static ngx_int_t judge(ngx_paste_task_t *task, void *data);


ngx_paste_scan_t *
ngx_paste_scan_create(ngx_conf_t *cf)
{
    ngx_str_t            *args = cf->args->elts, file, secret;
    ngx_uint_t            i;
    paste_pool_t          pool = ngx_paste_model_pool(cf->pool);
    ngx_paste_scan_t     *scan;
    ngx_paste_http_conf_t conf = { .url = (char *) args[1].data,
                                   .calls = NGX_PASTE_HOOK_CALLS,
                                   .silence = SILENCE };

    scan = ngx_pcalloc(cf->pool, sizeof(ngx_paste_scan_t));
    if (scan == NULL) {
        return NULL;
    }

    scan->url = conf.url;
    scan->headers[0] = "Content-Type: application/json";

    for (i = 2; i < cf->args->nelts; i++) {
        if (ngx_paste_setting_is(args[i], "secret=", &file)) {
            if (ngx_paste_setting_line(cf, file, &secret) != NGX_OK) {
                return NULL;
            }

            scan->headers[1] =
                paste_format(&pool, "Authorization: Bearer %s", secret.data);

        } else if (!ngx_paste_setting_is(args[i], "ca=", &conf.ca)) {
            return ngx_paste_setting_unknown(cf, args[i]);
        }
    }

    scan->hook.name = paste_str("scan");
    scan->hook.batch = 1;
    scan->hook.handler = scan_key;
    scan->hook.http = ngx_paste_http_create(cf, &conf);

    return scan->hook.http ? scan : NULL;
}


ngx_int_t
ngx_paste_scan_start(ngx_cycle_t *cycle, ngx_paste_store_t *store)
{
    return store->scan ? ngx_paste_hook_start(cycle, store, &store->scan->hook)
                       : NGX_OK;
}


static ngx_int_t
scan_key(ngx_paste_task_t *task, ngx_paste_hook_t *hook, ngx_str_t *keys,
         ngx_uint_t count)
{
    run_t *run;

    run = ngx_pcalloc(task->pool, sizeof(run_t));
    if (run == NULL) {
        return NGX_ERROR;
    }

    run->scan = hook->store->scan;
    run->key = keys[0];

    ngx_paste_then(task, describe, run);

    return ngx_paste_db_query(task, hook->store, NGX_PASTE_LANE_JOB,
                              "SELECT * FROM paste.scan_subject($1::text)", 1,
                              keys);
}


static void
append(run_t *run, ngx_str_t text)
{
    ngx_memcpy(run->json.data + run->json.len, text.data, text.len);
    run->json.len += text.len;
}


static void
append_base64(run_t *run, ngx_str_t bytes)
{
    ngx_str_t encoded = paste_bytes(run->json.data + run->json.len, 0);

    ngx_encode_base64(&encoded, &bytes);
    run->json.len += encoded.len;
}


static ngx_int_t
describe(ngx_paste_task_t *task, void *data)
{
    run_t *run = data;

    ngx_str_t facts, member = paste_str(", \"content_base64\": \"");

    /* It has gone since it was queued. */

    if (PQntuples(task->result) == 0) {
        return NGX_OK;
    }

    facts = ngx_paste_db_bytes(task->result, 0, 0);

    run->body =
        ngx_paste_copy(task->pool, ngx_paste_db_bytes(task->result, 0, 2));
    run->size = ngx_min(ngx_paste_db_number(task->result, 0, 3), MAX_CONTENT);
    run->json.data =
        ngx_pnalloc(task->pool, facts.len + member.len
                                    + ngx_base64_encoded_length(run->size) + 1);

    if (run->body.data == NULL || run->json.data == NULL) {
        return NGX_ERROR;
    }

    append(run, facts);

    if (run->size == 0) {
        return post(task, run);
    }

    /* In place of the closing brace. */

    run->json.len--;
    append(run, member);

    if (run->body.len) {
        run->raw.data = ngx_pnalloc(task->pool, NGX_PASTE_BODY_CHUNK + 2);

        return run->raw.data ? read_piece(task, run) : NGX_ERROR;
    }

    run->raw = ngx_paste_db_bytes(task->result, 0, 1);
    run->raw.len = ngx_min(run->raw.len, run->size);
    run->offset = run->size;

    return read_piece(task, run);
}


static ngx_int_t
read_piece(ngx_paste_task_t *task, run_t *run)
{
    if (run->offset == run->size) {
        append_base64(run, run->raw);
        append(run, paste_str("\"}"));

        return post(task, run);
    }

    ngx_paste_then(task, add_piece, run);

    return ngx_paste_body_read(task, run->scan->hook.store, run->body,
                               run->offset, run->size - run->offset);
}


static ngx_int_t
add_piece(ngx_paste_task_t *task, void *data)
{
    run_t *run = data;

    size_t     whole;
    ngx_str_t *piece = task->result;

    ngx_memcpy(run->raw.data + run->raw.len, piece->data, piece->len);
    run->raw.len += piece->len;
    run->offset += piece->len;

    /* Base64 takes three bytes at a time: the rest wait for the next piece. */

    whole = run->raw.len - run->raw.len % 3;
    append_base64(run, paste_bytes(run->raw.data, whole));

    run->raw.len -= whole;
    ngx_memmove(run->raw.data, run->raw.data + whole, run->raw.len);

    return read_piece(task, run);
}


static ngx_int_t
post(ngx_paste_task_t *task, run_t *run)
{
    ngx_paste_http_request_t request = {
        .method = "POST",
        .url = run->scan->url,
        .headers = run->scan->headers,
        .body = { run->json },
        .keep = NGX_PASTE_HOOK_ANSWER,
        .timeout = TIMEOUT,
    };

    ngx_paste_then(task, judge, run);

    return ngx_paste_http_call(task, run->scan->hook.http, &request);
}


static ngx_int_t
judge(ngx_paste_task_t *task, void *data)
{
    run_t *run = data;

    json_t                    *answer;
    ngx_int_t                  rc;
    ngx_str_t                  params[2];
    const char                *verdict = "", *reason = "blocked by the scanner";
    ngx_paste_hook_t          *hook = &run->scan->hook;
    ngx_paste_http_response_t *response = task->result;

    rc = ngx_paste_hook_answered(hook, response);

    if (rc != NGX_OK || response->body.len == 0) {
        return rc;
    }

    answer =
        json_loadb((char *) response->body.data, response->body.len, 0, NULL);

    (void) json_unpack(answer, "{s:s, s?s}", "verdict", &verdict, "reason",
                       &reason);

    if (ngx_strcmp(verdict, "block") == 0) {
        params[0] = run->key;
        params[1] = paste_cstr(reason);

        rc = ngx_paste_db_query(
            task, hook->store, NGX_PASTE_LANE_JOB,
            "SELECT paste.take_down($1::text, left($2::text, " ngx_value(
                MAX_REASON) "))",
            2, params);

    } else if (ngx_strcmp(verdict, "allow") != 0) {
        ngx_paste_health_warn(
            ngx_paste_http_health(hook->http),
            "the answer has no \"verdict\" of \"allow\" or \"block\"");
        rc = NGX_PASTE_UNAVAILABLE;
    }

    json_decref(answer);

    return rc;
}
