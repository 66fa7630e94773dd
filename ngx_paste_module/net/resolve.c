/*
 * getaddrinfo() on a thread.  A thread cannot be stopped, so a lookup owns its
 * memory, and cancelling it only forgets the handler.
 */

#include "net/resolve.h"

#include "async/thread.h"


#define MAX_PENDING 64


struct ngx_paste_resolve_s {
    ngx_thread_task_t     task;
    ngx_paste_resolve_pt  handler; /* NULL once cancelled */
    void                 *data;
    ngx_paste_addresses_t found;
    in_port_t             port;
    char                  host[];
};


static ngx_uint_t pending;


static void
look_up(ngx_paste_resolve_t *lookup, int flags)
{
    int                    rc;
    ngx_uint_t             n;
    struct addrinfo       *list, *ai;
    struct addrinfo        hints = { 0 };
    ngx_paste_addresses_t *found = &lookup->found;

    hints.ai_socktype = SOCK_STREAM;
    hints.ai_flags = flags;

    rc = getaddrinfo(lookup->host, NULL, &hints, &list);
    if (rc != 0) {
        found->error = gai_strerror(rc);
        return;
    }

    n = 0;

    for (ai = list; ai && n < NGX_PASTE_RESOLVE_MAX; ai = ai->ai_next) {
        if (ai->ai_addrlen <= sizeof(ngx_sockaddr_t)) {
            ngx_memcpy(&found->sockaddrs[n], ai->ai_addr, ai->ai_addrlen);
            ngx_inet_set_port(&found->sockaddrs[n].sockaddr, lookup->port);
            found->socklens[n++] = ai->ai_addrlen;
        }
    }

    found->count = n;
    found->error = n ? NULL : "no usable address";

    freeaddrinfo(list);
}


static void
look_up_on_thread(void *data, ngx_log_t *log)
{
    look_up(data, 0);
}


static void
finished(ngx_event_t *ev)
{
    ngx_paste_resolve_t *lookup = ev->data;

    pending--;

    if (lookup->handler) {
        lookup->handler(lookup->data, &lookup->found);
    }

    ngx_free(lookup);
}


ngx_paste_resolve_t *
ngx_paste_resolve(ngx_str_t host, in_port_t port, ngx_paste_resolve_pt handler,
                  void *data)
{
    ngx_thread_task_t   *task;
    ngx_paste_resolve_t *lookup;

    lookup = ngx_calloc(sizeof(*lookup) + host.len + 1, ngx_cycle->log);
    if (lookup == NULL) {
        return NULL;
    }

    ngx_memcpy(lookup->host, host.data, host.len);
    lookup->port = port;
    lookup->handler = handler;
    lookup->data = data;

    task = &lookup->task;
    task->ctx = lookup;
    task->handler = look_up_on_thread;
    task->event.data = lookup;
    task->event.handler = finished;
    task->event.log = ngx_cycle->log;

    look_up(lookup, AI_NUMERICHOST);

    if (lookup->found.count) {
        ngx_post_event(&task->event, &ngx_posted_next_events);

    } else if (pending >= MAX_PENDING
               || ngx_thread_task_post(ngx_paste_resolver_threads(), task)
                      != NGX_OK)
    {
        ngx_free(lookup);
        return NULL;
    }

    pending++;

    return lookup;
}


void
ngx_paste_resolve_cancel(ngx_paste_resolve_t *lookup)
{
    lookup->handler = NULL;
}
