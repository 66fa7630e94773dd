/*
 * Who is asking, and how much they may ask.
 */

#ifndef NGX_PASTE_WHO_H
#define NGX_PASTE_WHO_H


#include "http/request.h"


/*
 * Sets pr->viewer from an API key (a header, or the field "key"), paste_user or
 * the cookie.  A wrong key is a 401; a stale cookie is nobody; a write by
 * cookie from another origin is a 403, and so is a suspended account.  On the
 * read routes, whoever would be refused is nobody.
 */
ngx_int_t ngx_paste_identify(ngx_paste_request_t *pr);

/* Undoes that, also where it failed. */
void ngx_paste_forget_viewer(ngx_paste_request_t *pr);

/* Fails with 401 or 403 unless the viewer has this access. */
ngx_int_t ngx_paste_authorize(ngx_paste_request_t *pr,
                              ngx_paste_access_t   access);

/* Fails with 403 if a browser sent this on behalf of another site's page. */
ngx_int_t ngx_paste_same_origin(ngx_paste_request_t *pr);

/* The cookie holds a session, or an anonymous identity.  Empty if absent. */
ngx_str_t ngx_paste_get_cookie(ngx_paste_request_t *pr);

/* Sets the cookie; an empty secret removes it. */
ngx_int_t ngx_paste_set_cookie(ngx_paste_request_t *pr, ngx_str_t secret);

/* Gives a stranger an anonymous identity, and the cookie for it. */
ngx_int_t ngx_paste_ensure_identity(ngx_paste_request_t *pr);

/*
 * Opens a session and sets its cookie, but does not answer.  The route has
 * these fields, and the function open_session.
 */
extern const paste_field_t ngx_paste_session_fields[];

ngx_int_t ngx_paste_sign_in(ngx_paste_request_t *pr);

/* A new key or cookie; data is NULL if none can be made. */
ngx_str_t ngx_paste_new_secret(ngx_paste_request_t *pr);


/*
 * Each fails with 429.  They count writes, bytes stored, tries at subject's
 * password, and credentials that only the database can judge.
 */
ngx_int_t ngx_paste_charge_writes(ngx_paste_request_t *pr, ngx_uint_t count);
ngx_int_t ngx_paste_charge_bytes(ngx_paste_request_t *pr, size_t size);
ngx_int_t ngx_paste_charge_guess(ngx_paste_request_t *pr, ngx_str_t subject);
ngx_int_t ngx_paste_charge_login(ngx_paste_request_t *pr);

/* Counts further writes of a request that was let in; later ones pay for it. */
void ngx_paste_owe_writes(ngx_paste_request_t *pr, ngx_uint_t count);


#endif
