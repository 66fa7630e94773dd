/*
 * libcurl owns its sockets, and says which to watch.  Each has an nginx
 * connection only for that long, so idle ones use no worker_connections.  They
 * are watched level-triggered, since libcurl does not read until EAGAIN.
 */

#include "net/curl.h"


static int  watch(CURL *easy, curl_socket_t fd, int what, void *data,
                  void *connection);
static int  set_timer(CURLM *multi, long ms, void *data);
static void socket_ready(ngx_event_t *ev);
static void time_passed(ngx_event_t *ev);
static void act(ngx_paste_curl_t *curl, curl_socket_t fd, int events);


ngx_int_t
ngx_paste_curl_add(ngx_paste_curl_t *curl, CURL *easy)
{
    if (curl->multi == NULL) {
        curl->multi = curl_multi_init();
        if (curl->multi == NULL) {
            return NGX_ERROR;
        }

        curl->timer.handler = time_passed;
        curl->timer.data = curl;
        curl->timer.log = ngx_cycle->log;
        curl->timer.cancelable = 1;

        curl_multi_setopt(curl->multi, CURLMOPT_SOCKETFUNCTION, watch);
        curl_multi_setopt(curl->multi, CURLMOPT_SOCKETDATA, curl);
        curl_multi_setopt(curl->multi, CURLMOPT_TIMERFUNCTION, set_timer);
        curl_multi_setopt(curl->multi, CURLMOPT_TIMERDATA, curl);
    }

    /* Otherwise ending a transfer would wait for its resolver thread. */
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);

    return curl_multi_add_handle(curl->multi, easy) == CURLM_OK ? NGX_OK
                                                                : NGX_ERROR;
}


void
ngx_paste_curl_remove(ngx_paste_curl_t *curl, CURL *easy)
{
    (void) curl_multi_remove_handle(curl->multi, easy);
    curl_easy_cleanup(easy);
}


void
ngx_paste_curl_close(ngx_paste_curl_t *curl)
{
    (void) curl_multi_cleanup(curl->multi);
    (void) set_timer(NULL, -1, curl);

    curl->multi = NULL;
}


static void
watch_event(ngx_event_t *ev, ngx_int_t event, ngx_flag_t wanted)
{
    if (wanted && !ev->active) {
        (void) ngx_add_event(ev, event, NGX_LEVEL_EVENT);

    } else if (!wanted && ev->active) {
        (void) ngx_del_event(ev, event, 0);
    }
}


/*
 * Never fails, which would end every transfer for good: a socket that cannot
 * be watched is logged by nginx, and its own transfer times out.
 */

static int
watch(CURL *easy, curl_socket_t fd, int what, void *data, void *connection)
{
    ngx_paste_curl_t *curl = data;
    ngx_connection_t *c = connection;

    if (c == NULL) {
        c = what == CURL_POLL_REMOVE ? NULL
                                     : ngx_get_connection(fd, ngx_cycle->log);
        if (c == NULL) {
            return 0;
        }

        c->data = curl;
        c->shared = 1;
        c->read->handler = c->write->handler = socket_ready;
        c->read->log = c->write->log = c->log;

        (void) curl_multi_assign(curl->multi, fd, c);
    }

    watch_event(c->read, NGX_READ_EVENT, what & CURL_POLL_IN);
    watch_event(c->write, NGX_WRITE_EVENT, what & CURL_POLL_OUT);

    if (what == CURL_POLL_REMOVE) {
        ngx_close_connection(c);
    }

    return 0;
}


static int
set_timer(CURLM *multi, long ms, void *data)
{
    ngx_paste_curl_t *curl = data;

    /* ngx_add_timer() would keep a time that is within 300 ms of this one. */

    if (curl->timer.timer_set) {
        ngx_del_timer(&curl->timer);
    }

    if (curl->timer.posted) {
        ngx_delete_posted_event(&curl->timer);
    }

    if (ms > 0) {
        ngx_add_timer(&curl->timer, ms);

    } else if (ms == 0) {
        ngx_post_event(&curl->timer, &ngx_posted_next_events);
    }

    return 0;
}


static void
socket_ready(ngx_event_t *ev)
{
    ngx_connection_t *c = ev->data;

    /* worker_shutdown_timeout has passed: the transfer is left to time out. */

    if (c->close) {
        watch_event(c->read, NGX_READ_EVENT, 0);
        watch_event(c->write, NGX_WRITE_EVENT, 0);
        return;
    }

    act(c->data, c->fd, ev->write ? CURL_CSELECT_OUT : CURL_CSELECT_IN);
}


static void
time_passed(ngx_event_t *ev)
{
    act(ev->data, CURL_SOCKET_TIMEOUT, 0);
}


static void
act(ngx_paste_curl_t *curl, curl_socket_t fd, int events)
{
    int      count;
    char    *data;
    CURLMsg *message;

    (void) curl_multi_socket_action(curl->multi, fd, events, &count);

    while ((message = curl_multi_info_read(curl->multi, &count)) != NULL) {
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &data);
        curl->handler(data, message->data.result);
    }
}
