/*
 * A route without a handler in C passes its request to a function in SQL:
 *
 *     paste.NAME(who paste.caller, args jsonb) RETURNS json or jsonb
 *
 * args has the route's checked fields and its path parameters by name; with an
 * {id} it also has "key".  Times are
 * milliseconds since 1970.  The answer is forwarded unparsed; NULL is a 204.
 */

#ifndef NGX_PASTE_CALL_H
#define NGX_PASTE_CALL_H


#include "http/request.h"


#define NGX_PASTE_CALL(function)                                               \
    "SELECT paste." function "(jsonb_populate_record(NULL::paste.caller,"      \
    " $1::text::jsonb), $2::text::jsonb)::text"


/* The driver's step that adds the path's parameters to pr->args. */
ngx_int_t ngx_paste_bind_params(ngx_paste_request_t *pr);

/* Calls the route's function with pr->args, and answers with what it gives. */
ngx_int_t ngx_paste_call_handler(ngx_paste_request_t *pr);

/*
 * The two halves of that, for a handler with more to do.  The call leaves the
 * JSON text, an ngx_str_t in the request's pool, in pr->task.result; args may
 * be NULL.  Under NGX_PASTE_REVOKES it has also caught up with the log.
 */
ngx_int_t ngx_paste_call(ngx_paste_request_t *pr, const char *sql,
                         json_t *args);
ngx_int_t ngx_paste_call_forward(ngx_paste_request_t *pr);

/* That text parsed, and freed with the request; NULL if there is none. */
json_t *ngx_paste_call_result(ngx_paste_request_t *pr);


#endif
