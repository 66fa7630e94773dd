/*
 * A call lives outside its task's pool, and reads the task's memory only while
 * that task is still its waiter.  It always has a timer, which keeps an exiting
 * worker alive until it ends.
 */

#include "net/http.h"

#include "net/curl.h"


#define MAX_QUEUED      1024
#define CONNECT_TIMEOUT 3000L
#define BUFFER_SIZE     (128 * 1024L)


struct ngx_paste_http_s {
    ngx_paste_http_conf_t conf;
    ngx_paste_curl_t      curl;
    ngx_paste_health_t    health;
    ngx_flag_t            local;

    ngx_queue_t running;
    ngx_queue_t queued;
    ngx_uint_t  nrunning;
    ngx_uint_t  nqueued;
    ngx_uint_t  answers; /* so far */
};


typedef struct {
    ngx_paste_http_t *http;
    ngx_queue_t       link;
    ngx_queue_t       waiters;
    ngx_event_t       timer;

    CURL              *easy;
    struct curl_slist *headers;
    char               error[CURL_ERROR_SIZE];

    ngx_str_t body[2];
    size_t    sent;

    ngx_paste_http_response_t response;
    size_t                    keep;

    uint64_t   started; /* 0 while it is queued */
    ngx_uint_t answers; /* the client's, when it started */
} call_t;


static ngx_int_t name_service(ngx_conf_t *cf, ngx_paste_http_t *http);
static ngx_int_t find_ca(ngx_conf_t *cf, ngx_str_t *ca);
static void      close_client(void *data);
static ngx_int_t prepare(call_t *call, const ngx_paste_http_request_t *request);
static void      secure(CURL *easy, const ngx_paste_http_conf_t *conf);
static ngx_int_t start(call_t *call);
static size_t    give_body(char *buf, size_t size, size_t count, void *data);
static int       rewind_body(void *data, curl_off_t offset, int origin);
static size_t    take_body(char *buf, size_t size, size_t count, void *data);
static void      silent(ngx_event_t *ev);
static void      ended(void *data, CURLcode result);
static void      finish(call_t *call, ngx_int_t rc);
static void      withdraw(call_t *call);


ngx_paste_http_t *
ngx_paste_http_create(ngx_conf_t *cf, const ngx_paste_http_conf_t *conf)
{
    ngx_paste_http_t   *http;
    ngx_pool_cleanup_t *cleanup;

    http = ngx_pcalloc(cf->pool, sizeof(ngx_paste_http_t));
    cleanup = ngx_pool_cleanup_add(cf->pool, 0);

    if (http == NULL || cleanup == NULL) {
        return NULL;
    }

    http->conf = *conf;
    http->curl.handler = ended;

    ngx_queue_init(&http->running);
    ngx_queue_init(&http->queued);

    cleanup->handler = close_client;
    cleanup->data = http;

    if (name_service(cf, http) != NGX_OK
        || (conf->ca.len && find_ca(cf, &http->conf.ca) != NGX_OK))
    {
        return NULL;
    }

    return http;
}


/* "s3 example.com:443": the rest of a URL may hold a secret. */

static ngx_int_t
name_service(ngx_conf_t *cf, ngx_paste_http_t *http)
{
    char        *host = NULL, *port = NULL;
    CURLU       *url;
    CURLUcode    code;
    ngx_str_t   *directive = cf->args->elts;
    ngx_str_t    text = paste_cstr(http->conf.url);
    paste_pool_t pool = ngx_paste_model_pool(cf->pool);

    if (!paste_str_starts(text, paste_str("http://"))
        && !paste_str_starts(text, paste_str("https://")))
    {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0,
                           "the URL of \"%V\" must start with \"http://\" or "
                           "\"https://\"",
                           directive);
        return NGX_ERROR;
    }

    url = curl_url();
    code = curl_url_set(url, CURLUPART_URL, http->conf.url, 0);
    code = code ? code : curl_url_get(url, CURLUPART_HOST, &host, 0);
    code = code ? code
                : curl_url_get(url, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT);

    if (code == CURLUE_OK) {
        http->health.name = paste_cstr(
            paste_format(&pool, "%s %s:%s", directive->data, host, port));
        http->local = ngx_strncmp(host, "127.", 4) == 0
                      || ngx_strcmp(host, "[::1]") == 0
                      || paste_str_is(paste_cstr(host), "localhost");

    } else {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, 0, "invalid URL in \"%V\": %s",
                           directive, curl_url_strerror(code));
    }

    curl_free(host);
    curl_free(port);
    curl_url_cleanup(url);

    return code == CURLUE_OK ? NGX_OK : NGX_ERROR;
}


static ngx_int_t
find_ca(ngx_conf_t *cf, ngx_str_t *ca)
{
    ngx_file_info_t info;

    if (ngx_conf_full_name(cf->cycle, ca, 1) != NGX_OK) {
        return NGX_ERROR;
    }

    if (ngx_file_info(ca->data, &info) == NGX_FILE_ERROR) {
        ngx_conf_log_error(NGX_LOG_EMERG, cf, ngx_errno, "cannot read \"%V\"",
                           ca);
        return NGX_ERROR;
    }

    return NGX_OK;
}


static void
close_client(void *data)
{
    ngx_paste_http_t *http = data;

    call_t      *call;
    ngx_queue_t *q, *next;

    if (!ngx_queue_empty(&http->queued)) {
        ngx_queue_add(&http->running, &http->queued);
    }

    for (q = ngx_queue_head(&http->running);
         q != ngx_queue_sentinel(&http->running); q = next)
    {
        next = ngx_queue_next(q);
        call = ngx_queue_data(q, call_t, link);

        withdraw(call);
        ngx_free(call->response.body.data);
        ngx_free(call);
    }

    ngx_paste_curl_close(&http->curl);
}


ngx_paste_health_t *
ngx_paste_http_health(ngx_paste_http_t *http)
{
    return &http->health;
}


ngx_flag_t
ngx_paste_http_is_local(ngx_paste_http_t *http)
{
    return http->local;
}


ngx_int_t
ngx_paste_http_call(ngx_paste_task_t *task, ngx_paste_http_t *http,
                    const ngx_paste_http_request_t *request)
{
    call_t *call;

    /* A service that is down gets one call at a time, to see if it is back. */

    if (http->nqueued == MAX_QUEUED
        || (!ngx_paste_health_is_up(&http->health)
            && (http->nrunning || !ngx_paste_health_may_retry(&http->health))))
    {
        ngx_paste_health_rejected(&http->health);
        return NGX_PASTE_UNAVAILABLE;
    }

    call = ngx_calloc(sizeof(call_t), task->log);
    if (call == NULL) {
        return NGX_ERROR;
    }

    call->http = http;
    call->timer.handler = silent;
    call->timer.data = call;
    call->timer.log = ngx_cycle->log;

    ngx_queue_init(&call->waiters);
    ngx_queue_insert_tail(&http->queued, &call->link);
    http->nqueued++;

    ngx_add_timer(&call->timer, http->conf.silence);

    if (prepare(call, request) != NGX_OK
        || (http->nqueued == 1 && http->nrunning < http->conf.calls
            && start(call) != NGX_OK))
    {
        withdraw(call);
        ngx_free(call);
        return NGX_ERROR;
    }

    return ngx_paste_wait(task, &call->waiters);
}


static ngx_int_t
prepare(call_t *call, const ngx_paste_http_request_t *request)
{
    CURL              *easy;
    curl_off_t         size = request->body[0].len + request->body[1].len;
    const char *const *header;
    struct curl_slist *list;

    call->body[0] = request->body[0];
    call->body[1] = request->body[1];
    call->keep = request->keep;

    for (header = request->headers; *header != NULL; header++) {
        list = curl_slist_append(call->headers, *header);
        if (list == NULL) {
            return NGX_ERROR;
        }

        call->headers = list;
    }

    easy = call->easy = curl_easy_init();

    if (easy == NULL || curl_easy_setopt(easy, CURLOPT_URL, request->url)
        || curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method))
    {
        return NGX_ERROR;
    }

    curl_easy_setopt(easy, CURLOPT_PRIVATE, call);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->error);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long) CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, call->headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "ngx_paste");
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long) request->timeout);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, BUFFER_SIZE);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);

    /* Servers refuse a POST without a length, even an empty one. */

    if (size || ngx_strcmp(request->method, "POST") == 0) {
        curl_easy_setopt(easy, CURLOPT_POST, 1L);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, size);
        curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, BUFFER_SIZE);
        curl_easy_setopt(easy, CURLOPT_READFUNCTION, give_body);
        curl_easy_setopt(easy, CURLOPT_READDATA, call);
        curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, rewind_body);
        curl_easy_setopt(easy, CURLOPT_SEEKDATA, call);
    }

    secure(easy, &call->http->conf);

    return NGX_OK;
}


static void
secure(CURL *easy, const ngx_paste_http_conf_t *conf)
{
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_PROXY, "");

    /*
     * Given both a bundle and a directory, as it is by default, libcurl parses
     * the whole bundle for each connection, which stalls the worker.  Alone, a
     * bundle is cached, and a directory is read a certificate at a time.
     */

    if (conf->ca.len) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, conf->ca.data);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);

    } else if (curl_version_info(CURLVERSION_NOW)->capath != NULL) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    }

    if (conf->sigv4 != NULL) {
        curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, conf->sigv4);
        curl_easy_setopt(easy, CURLOPT_USERNAME, conf->key_id);
        curl_easy_setopt(easy, CURLOPT_PASSWORD, conf->secret);
    }
}


static ngx_int_t
start(call_t *call)
{
    ngx_paste_http_t *http = call->http;

    ngx_queue_remove(&call->link);
    ngx_queue_insert_tail(&http->running, &call->link);
    http->nqueued--;
    http->nrunning++;

    call->started = ngx_paste_microseconds();
    call->answers = http->answers;

    ngx_add_timer(&call->timer, http->conf.silence);

    return ngx_paste_curl_add(&http->curl, call->easy);
}


static size_t
give_body(char *buf, size_t size, size_t count, void *data)
{
    call_t *call = data;

    size_t     n, offset = call->sent;
    ngx_str_t *part = &call->body[0];

    if (ngx_queue_empty(&call->waiters)) {
        return CURL_READFUNC_ABORT;
    }

    if (offset >= part->len) {
        offset -= part->len;
        part++;
    }

    n = ngx_min(size * count, part->len - offset);

    if (n) {
        ngx_memcpy(buf, part->data + offset, n);
        call->sent += n;
    }

    ngx_add_timer(&call->timer, call->http->conf.silence);

    return n;
}


static int
rewind_body(void *data, curl_off_t offset, int origin)
{
    call_t *call = data;

    if (offset != 0 || origin != SEEK_SET) {
        return CURL_SEEKFUNC_FAIL;
    }

    call->sent = 0;

    return CURL_SEEKFUNC_OK;
}


static size_t
take_body(char *buf, size_t size, size_t count, void *data)
{
    call_t *call = data;

    ngx_str_t *body = &call->response.body;
    size_t     n = ngx_min(size * count, call->keep - body->len);

    if (body->data == NULL) {
        body->data = ngx_alloc(call->keep, ngx_cycle->log);
        if (body->data == NULL) {
            return CURL_WRITEFUNC_ERROR;
        }
    }

    ngx_memcpy(body->data + body->len, buf, n);
    body->len += n;

    /* The rest is not read: ended() takes this error for the end. */

    if (n < size * count) {
        return CURL_WRITEFUNC_ERROR;
    }

    ngx_add_timer(&call->timer, call->http->conf.silence);

    return n;
}


static void
silent(ngx_event_t *ev)
{
    call_t *call = ev->data;

    if (call->started) {
        ngx_sprintf((u_char *) call->error, "no progress for %M ms%Z",
                    call->http->conf.silence);
        ended(call, CURLE_OPERATION_TIMEDOUT);

    } else {
        ngx_paste_health_rejected(&call->http->health);
        finish(call, NGX_PASTE_UNAVAILABLE);
    }
}


static void
ended(void *data, CURLcode result)
{
    call_t *call = data;

    long              status;
    const char       *cause;
    ngx_paste_http_t *http = call->http;

    if (result == CURLE_OK
        || (result == CURLE_WRITE_ERROR && call->response.body.data != NULL))
    {
        curl_easy_getinfo(call->easy, CURLINFO_RESPONSE_CODE, &status);
        call->response.status = status;

        http->answers++;

        ngx_paste_health_observe(&http->health, call->started);
        ngx_paste_health_ok(&http->health);

        finish(call, NGX_OK);
        return;
    }

    if (result != CURLE_ABORTED_BY_CALLBACK) {
        cause = call->error[0] ? call->error : curl_easy_strerror(result);

        /* One lost connection is no outage while others get answers. */

        if (call->answers == http->answers) {
            ngx_paste_health_failed(&http->health, "%s", cause);

        } else {
            ngx_paste_health_warn(&http->health, "%s", cause);
        }
    }

    finish(call, NGX_PASTE_UNAVAILABLE);
}


static void
conclude(call_t *call, ngx_int_t rc)
{
    withdraw(call);

    ngx_paste_wake(&call->waiters, rc, &call->response);

    ngx_free(call->response.body.data);
    ngx_free(call);
}


/* Concludes a call, and gives its place to the next that is still wanted. */

static void
finish(call_t *call, ngx_int_t rc)
{
    ngx_paste_http_t *http = call->http;

    conclude(call, rc);

    while (http->nqueued && http->nrunning < http->conf.calls) {
        call = ngx_queue_data(ngx_queue_head(&http->queued), call_t, link);

        /* The analyzer does not see that a freed call has left the queue. */
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc) */
        if (ngx_queue_empty(&call->waiters)
            || !ngx_paste_health_is_up(&http->health) || start(call) != NGX_OK)
        {
            conclude(call, NGX_PASTE_UNAVAILABLE);
        }
    }
}


/* Takes a call from libcurl and its queue; its response is left. */

static void
withdraw(call_t *call)
{
    ngx_paste_http_t *http = call->http;

    ngx_queue_remove(&call->link);

    if (call->started) {
        http->nrunning--;

    } else {
        http->nqueued--;
    }

    if (call->timer.timer_set) {
        ngx_del_timer(&call->timer);
    }

    ngx_paste_curl_remove(&http->curl, call->easy);
    curl_slist_free_all(call->headers);
}
