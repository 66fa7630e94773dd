/*
 * From an address to an open stream: the lookup, each address in turn, TLS.
 *
 * nginx would log every failed attempt.  Here its messages are kept instead,
 * as the cause that the breaker reports.
 */

#ifndef NGX_PASTE_REDIS_DIAL_H
#define NGX_PASTE_REDIS_DIAL_H


#include "net/redis_url.h"
#include "net/resolve.h"

#include <ngx_event.h>


typedef struct ngx_paste_redis_dial_s ngx_paste_redis_dial_t;


struct ngx_paste_redis_dial_s {
    /* Set by the owner. */
    ngx_paste_redis_address_t      address; /* its host ends in a NUL */
    const ngx_paste_redis_login_t *login;
    void (*handler)(ngx_paste_redis_dial_t *dial);

    ngx_connection_t *connection; /* its data is the dial */
    char              cause[256]; /* of the last failure */

    ngx_paste_resolve_t  *lookup;
    ngx_paste_addresses_t found;
    ngx_uint_t            tried;
    ngx_log_t             log;
};


/* Calls the handler once, perhaps at once; connection is NULL on failure. */
void ngx_paste_redis_dial(ngx_paste_redis_dial_t *dial);

/* Ends the attempt or the connection, if there is one, and calls nothing. */
void ngx_paste_redis_hang_up(ngx_paste_redis_dial_t *dial);


#endif
