/*
 * Host names, looked up as the system does it (hosts file, search domains),
 * on a thread.
 */

#ifndef NGX_PASTE_RESOLVE_H
#define NGX_PASTE_RESOLVE_H


#include <ngx_config.h>
#include <ngx_core.h>


#define NGX_PASTE_RESOLVE_MAX 8


typedef struct ngx_paste_resolve_s ngx_paste_resolve_t;


typedef struct {
    const char    *error; /* why count is 0 */
    ngx_uint_t     count;
    ngx_sockaddr_t sockaddrs[NGX_PASTE_RESOLVE_MAX];
    socklen_t      socklens[NGX_PASTE_RESOLVE_MAX];
} ngx_paste_addresses_t;


typedef void (*ngx_paste_resolve_pt)(void *data, ngx_paste_addresses_t *found);


/*
 * The handler runs once, later, unless the lookup is cancelled first.  An
 * address literal needs no thread.  Returns NULL when too many are pending.
 */
ngx_paste_resolve_t *ngx_paste_resolve(ngx_str_t host, in_port_t port,
                                       ngx_paste_resolve_pt handler,
                                       void                *data);

void ngx_paste_resolve_cancel(ngx_paste_resolve_t *lookup);


#endif
