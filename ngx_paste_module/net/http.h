/*
 * A non-blocking HTTP client for one service that the operator has named.
 *
 * It speaks only http and https, verifies certificates, follows no redirect and
 * takes no proxy from the environment.  Each worker makes a bounded number of
 * calls at once, and queues a bounded number more.
 */

#ifndef NGX_PASTE_HTTP_H
#define NGX_PASTE_HTTP_H


#include "async/task.h"
#include "net/health.h"


typedef struct ngx_paste_http_s ngx_paste_http_t;


typedef struct {
    const char *url;     /* of a typical call: checked, and named in the log */
    ngx_str_t   ca;      /* a file to trust instead of the system's, or empty */
    ngx_uint_t  calls;   /* at once */
    ngx_msec_t  silence; /* how long a call may go without progress */

    /* To sign calls, if set: "aws:amz:REGION:SERVICE", and the key. */
    const char *sigv4;
    const char *key_id;
    const char *secret;
} ngx_paste_http_conf_t;


/* All but the body's bytes is copied.  Those must last while the task waits. */
typedef struct {
    const char        *method;
    const char        *url;
    const char *const *headers; /* "Name: value", up to a NULL */
    ngx_str_t          body[2]; /* sent end to end */
    size_t             keep;    /* how much of the response's body to keep */
    ngx_msec_t         timeout; /* once it has left the queue */
} ngx_paste_http_request_t;


typedef struct {
    ngx_uint_t status;
    ngx_str_t  body; /* cut at the request's keep */
} ngx_paste_http_response_t;


/* For the directive being read; logs the cause and returns NULL. */
ngx_paste_http_t *ngx_paste_http_create(ngx_conf_t                  *cf,
                                        const ngx_paste_http_conf_t *conf);

/*
 * Leaves an ngx_paste_http_response_t, of any status, in task->result.  Fails
 * with NGX_PASTE_UNAVAILABLE when there is none.  A call may be sent twice, if
 * a kept connection turns out to be closed.
 */
ngx_int_t ngx_paste_http_call(ngx_paste_task_t *task, ngx_paste_http_t *http,
                              const ngx_paste_http_request_t *request);

ngx_paste_health_t *ngx_paste_http_health(ngx_paste_http_t *http);

/* Whether the service is on the loopback address. */
ngx_flag_t ngx_paste_http_is_local(ngx_paste_http_t *http);


#define ngx_paste_http_succeeded(response) ((response)->status / 100 == 2)


#endif
