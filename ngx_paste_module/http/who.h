/*
 * Who is asking, and how much they may ask.
 */

#ifndef NGX_PASTE_WHO_H
#define NGX_PASTE_WHO_H


#include "http/request.h"


/* Holds a session, or an anonymous identity. */
#define NGX_PASTE_COOKIE "paste_session"


/*
 * Sets pr->viewer from an API key (a header, or the field "key"), paste_user or
 * the cookie.  A wrong key is a 401; a stale cookie is nobody; a write by
 * cookie from another origin is a 403.
 */
ngx_int_t ngx_paste_identify(ngx_paste_request_t *pr);

/* Fails with 401 or 403 unless the viewer has this access. */
ngx_int_t ngx_paste_authorize(ngx_paste_request_t *pr,
                              ngx_paste_access_t   access);

/* Fails with 403 if a browser sent this on behalf of another site's page. */
ngx_int_t ngx_paste_same_origin(ngx_paste_request_t *pr);

/* Sets the cookie; an empty secret removes it. */
ngx_int_t ngx_paste_set_cookie(ngx_paste_request_t *pr, ngx_str_t secret);

/* Gives a stranger an anonymous identity, and the cookie for it. */
ngx_int_t ngx_paste_ensure_identity(ngx_paste_request_t *pr);


/* Each fails with 429: writes, bytes stored, and tries at subject's password.
 */
ngx_int_t ngx_paste_charge_writes(ngx_paste_request_t *pr, ngx_uint_t count);
ngx_int_t ngx_paste_charge_bytes(ngx_paste_request_t *pr, size_t size);
ngx_int_t ngx_paste_charge_guess(ngx_paste_request_t *pr, ngx_str_t subject);


#endif
