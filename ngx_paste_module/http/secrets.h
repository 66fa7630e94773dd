/*
 * Secrets on their way to a route's function, which is given only their hashes.
 */

#ifndef NGX_PASTE_SECRETS_H
#define NGX_PASTE_SECRETS_H


#include "http/request.h"


/* Sets a member of pr->args to the hash of a key or cookie, in hexadecimal. */
ngx_int_t ngx_paste_pass_secret(ngx_paste_request_t *pr, const char *name,
                                ngx_str_t secret);

/* Replaces the member "password", if it is a string, with its hash. */
ngx_int_t ngx_paste_pass_password(ngx_paste_request_t *pr);

/*
 * Takes this member out of pr->args, and tries it as the password of the
 * account that "name" names, or else of the viewer.  "checked" becomes the hash
 * that it matched, or empty: the function compares that with the one it finds.
 */
ngx_int_t ngx_paste_pass_guess(ngx_paste_request_t *pr, const char *field);


#endif
