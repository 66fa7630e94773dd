/*
 * Creating for clients whose body is the paste, so that options come beside it.
 */

#ifndef NGX_PASTE_HTTP_UPLOAD_H
#define NGX_PASTE_HTTP_UPLOAD_H


#include "http/request.h"


/* Checks and adds a field of the route that came in the path or a header. */
ngx_int_t ngx_paste_add_field(ngx_paste_request_t *pr, const char *name,
                              ngx_str_t value);

/*
 * ngx_paste_create_item(), which also takes X-Password, and sets X-Delete-Token
 * before answer is called.
 */
ngx_int_t ngx_paste_upload(ngx_paste_request_t *pr,
                           ngx_paste_handler_pt answer);


#endif
