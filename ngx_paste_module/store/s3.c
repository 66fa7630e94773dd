/*
 * libcurl signs the calls.  Payloads are left unsigned, which S3 allows, so
 * that no body is hashed on the event loop.
 */

#include "store/s3.h"

#include "net/http.h"
#include "net/setting.h"


#define CALLS   32
#define SILENCE 5000

/* 10 s, and more for what a call uploads: half a body's lease at most. */
#define TIMEOUT      10000
#define BYTES_PER_MS 256
#define MAX_TIMEOUT  300000

/* S3 expects its clients to try again after a 500 or a 503. */
#define ATTEMPTS   3
#define RETRY_TIME 60000

/* Enough of an error document to hold its code. */
#define ERROR_SIZE 2048


struct ngx_paste_s3_s {
    ngx_paste_http_t *http;
    ngx_str_t         url;          /* without a final slash */
    const char       *token_header; /* for temporary credentials, or NULL */
};


typedef struct {
    ngx_paste_s3_t          *s3;
    ngx_paste_http_request_t request;
    const char              *headers[4];
    ngx_uint_t               attempts;
    ngx_msec_t               started;
    size_t                   wanted; /* by a GET */
} exchange_t;


typedef struct {
    ngx_str_t key_id;
    ngx_str_t secret;
    ngx_str_t token;
} credentials_t;


static ngx_int_t   read_credentials(ngx_conf_t *cf, ngx_str_t path,
                                    credentials_t *credentials);
static exchange_t *prepare(ngx_paste_task_t *task, ngx_paste_s3_t *s3,
                           const char *method, ngx_str_t name,
                           const char *header);
static ngx_int_t   attempt(ngx_paste_task_t *task, exchange_t *x);
static ngx_int_t   answered(ngx_paste_task_t *task, void *data);
static ngx_str_t   error_code(ngx_str_t document);


static const char *
terminated(const paste_pool_t *pool, const char *prefix, ngx_str_t s)
{
    return paste_format(pool, "%s%.*s", prefix, (int) s.len, s.data);
}


ngx_paste_s3_t *
ngx_paste_s3_create(ngx_conf_t *cf)
{
    ngx_str_t            *args = cf->args->elts;
    ngx_str_t             region = ngx_null_string, file = ngx_null_string;
    ngx_uint_t            i;
    paste_pool_t          pool = ngx_paste_model_pool(cf->pool);
    credentials_t         credentials = { 0 };
    ngx_paste_s3_t       *s3;
    ngx_paste_http_conf_t conf = { .calls = CALLS, .silence = SILENCE };

    for (i = 2; i < cf->args->nelts; i++) {
        if (!ngx_paste_setting_is(args[i], "region=", &region)
            && !ngx_paste_setting_is(args[i], "credentials=", &file)
            && !ngx_paste_setting_is(args[i], "ca=", &conf.ca))
        {
            return ngx_paste_setting_unknown(cf, args[i]);
        }
    }

    if (region.len == 0 || file.len == 0) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "\"s3\" needs \"%s\"",
                           region.len ? "credentials=" : "region=");
        return NULL;
    }

    /* libcurl signs the path as it is, and S3 as it would have escaped it. */

    if (strpbrk((char *) args[1].data, "?#@+=,;&$!*'()") != NULL) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "the URL of \"s3\" takes no user or query, and its "
                           "path must be percent-encoded");
        return NULL;
    }

    s3 = ngx_pcalloc(cf->pool, sizeof(ngx_paste_s3_t));

    if (s3 == NULL || read_credentials(cf, file, &credentials) != NGX_OK) {
        return NULL;
    }

    s3->url = args[1];

    while (s3->url.len && s3->url.data[s3->url.len - 1] == '/') {
        s3->url.len--;
    }

    if (credentials.token.len) {
        s3->token_header =
            terminated(&pool, "x-amz-security-token: ", credentials.token);
    }

    conf.url = (char *) args[1].data;
    conf.sigv4 = paste_format(&pool, "aws:amz:%s:s3", region.data);
    conf.key_id = terminated(&pool, "", credentials.key_id);
    conf.secret = terminated(&pool, "", credentials.secret);

    s3->http = ngx_paste_http_create(cf, &conf);

    return s3->http ? s3 : NULL;
}


/* The lines of an AWS profile, "KEY_ID:SECRET", or those two on a line each. */

static ngx_int_t
read_credentials(ngx_conf_t *cf, ngx_str_t path, credentials_t *credentials)
{
    ngx_str_t text, rest, line, name, *field;

    if (ngx_paste_setting_file(cf, path, &text) != NGX_OK) {
        return NGX_ERROR;
    }

    for (rest = text; rest.len; /* void */) {
        line = paste_str_split(&rest, '\n');
        name = paste_str_trim(paste_str_split(&line, '='));

        if (paste_str_is(name, "aws_access_key_id")) {
            field = &credentials->key_id;

        } else if (paste_str_is(name, "aws_secret_access_key")) {
            field = &credentials->secret;

        } else if (paste_str_is(name, "aws_session_token")) {
            field = &credentials->token;

        } else {
            continue;
        }

        if (field->len) {
            ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                               "\"%V\" has more than one %V", &path, &name);
            return NGX_ERROR;
        }

        *field = paste_str_trim(line);
    }

    if (credentials->key_id.len == 0 && credentials->secret.len == 0) {
        line = paste_str_split(&text, ngx_strchr(text.data, '\n') ? '\n' : ':');

        credentials->key_id = paste_str_trim(line);
        credentials->secret = paste_str_trim(text);
    }

    if (credentials->key_id.len == 0 || credentials->secret.len == 0
        || memchr(credentials->secret.data, '\n', credentials->secret.len))
    {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "\"%V\" must hold KEY_ID:SECRET, or "
                           "aws_access_key_id and aws_secret_access_key",
                           &path);
        return NGX_ERROR;
    }

    return NGX_OK;
}


ngx_paste_health_t *
ngx_paste_s3_health(ngx_paste_s3_t *s3)
{
    return ngx_paste_http_health(s3->http);
}


ngx_int_t
ngx_paste_s3_put(ngx_paste_task_t *task, ngx_paste_s3_t *s3, ngx_str_t name,
                 const ngx_str_t parts[2])
{
    size_t      size = parts[0].len + parts[1].len;
    exchange_t *x;

    x = prepare(task, s3, "PUT", name,
                "Content-Type: application/octet-stream");
    if (x == NULL) {
        return NGX_ERROR;
    }

    x->request.body[0] = parts[0];
    x->request.body[1] = parts[1];
    x->request.timeout = ngx_min(TIMEOUT + size / BYTES_PER_MS, MAX_TIMEOUT);

    return attempt(task, x);
}


ngx_int_t
ngx_paste_s3_get(ngx_paste_task_t *task, ngx_paste_s3_t *s3, ngx_str_t name,
                 off_t offset, size_t length)
{
    exchange_t *x;

    x = prepare(task, s3, "GET", name,
                paste_format(&task->memory, "Range: bytes=%jd-%jd",
                             (intmax_t) offset,
                             (intmax_t) (offset + length - 1)));
    if (x == NULL) {
        return NGX_ERROR;
    }

    x->wanted = length;
    x->request.keep = ngx_max(length, ERROR_SIZE);

    return attempt(task, x);
}


ngx_int_t
ngx_paste_s3_delete(ngx_paste_task_t *task, ngx_paste_s3_t *s3, ngx_str_t name)
{
    exchange_t *x = prepare(task, s3, "DELETE", name, "Accept: */*");

    return x ? attempt(task, x) : NGX_ERROR;
}


static exchange_t *
prepare(ngx_paste_task_t *task, ngx_paste_s3_t *s3, const char *method,
        ngx_str_t name, const char *header)
{
    exchange_t *x;

    x = ngx_pcalloc(task->pool, sizeof(exchange_t));
    if (x == NULL) {
        return NULL;
    }

    x->s3 = s3;
    x->started = ngx_current_msec;

    x->headers[0] = header;
    x->headers[1] = "x-amz-content-sha256: UNSIGNED-PAYLOAD";
    x->headers[2] = s3->token_header;

    x->request.method = method;
    x->request.url = paste_format(&task->memory, "%.*s/%.*s", (int) s3->url.len,
                                  s3->url.data, (int) name.len, name.data);
    x->request.headers = x->headers;
    x->request.keep = ERROR_SIZE;
    x->request.timeout = TIMEOUT;

    return x;
}


static ngx_int_t
attempt(ngx_paste_task_t *task, exchange_t *x)
{
    x->attempts++;

    ngx_paste_then(task, answered, x);

    return ngx_paste_http_call(task, x->s3->http, &x->request);
}


static ngx_int_t
answered(ngx_paste_task_t *task, void *data)
{
    exchange_t *x = data;

    ngx_str_t                  code;
    ngx_paste_http_response_t *response = task->result;

    if (x->wanted) {

        /* A 200 would be the whole object, from a server that has no ranges. */

        if (response->status == 206 && response->body.len > 0
            && response->body.len <= x->wanted)
        {
            task->result = &response->body;
            return NGX_OK;
        }

    } else if (ngx_paste_http_succeeded(response)) {
        return NGX_OK;
    }

    if (response->status >= 500 && x->attempts < ATTEMPTS
        && ngx_current_msec - x->started < RETRY_TIME)
    {
        return attempt(task, x);
    }

    code = response->status >= 300 ? error_code(response->body) : paste_str("");

    /* Google's S3 says so, where Amazon's answers 204. */

    if (ngx_strcmp(x->request.method, "DELETE") == 0
        && paste_str_equal(code, paste_str("NoSuchKey")))
    {
        return NGX_OK;
    }

    ngx_paste_health_warn(ngx_paste_s3_health(x->s3),
                          "%s was answered with %ui %V", x->request.method,
                          response->status, &code);

    return NGX_PASTE_UNAVAILABLE;
}


/* "SignatureDoesNotMatch".  The rest of the document quotes our request. */

static ngx_str_t
error_code(ngx_str_t document)
{
    u_char *start, *p;

    start =
        document.len ? memmem(document.data, document.len, "<Code>", 6) : NULL;
    if (start == NULL) {
        return paste_str("");
    }

    start += sizeof("<Code>") - 1;

    for (p = start; p < document.data + document.len && isalnum(*p); p++) {
        /* void */
    }

    return paste_bytes(start, p - start);
}
