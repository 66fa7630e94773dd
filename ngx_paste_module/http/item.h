/*
 * Reading and creating items, for every route that does.
 */

#ifndef NGX_PASTE_HTTP_ITEM_H
#define NGX_PASTE_HTTP_ITEM_H


#include "http/request.h"


/*
 * Finds what path ("k", "k.py", "k)") names, if it is of kind (0 for any), into
 * pr->lookup and pr->suffix.  Fails with 404 or 410 unless the viewer may know
 * of it.  Its password and uses are still to be passed.
 */
ngx_int_t ngx_paste_find(ngx_paste_request_t *pr, ngx_str_t path, int kind);

/*
 * Passes those.  Fails with 401 without the password (X-Password, or the field
 * "password") and 403 with a wrong one, both naming the field "password"; and
 * with 409 where this request may not take a use: a burn paste needs a POST.
 */
ngx_int_t ngx_paste_open(ngx_paste_request_t *pr);

/* Whether a link's suffix asks for its preview. */
ngx_flag_t ngx_paste_is_preview(ngx_str_t suffix);

/* Whether a request for the bytes should look for them as gzip. */
ngx_flag_t ngx_paste_wants_gzip(ngx_paste_request_t *pr);

/* Answers with the open paste's bytes. */
ngx_int_t ngx_paste_send_raw(ngx_paste_request_t *pr);

/*
 * Answers with object, which it takes over, plus the open paste's bytes as its
 * member text_name; or, where they are not UTF-8, as base64_name.
 */
ngx_int_t ngx_paste_send_in_json(ngx_paste_request_t *pr, json_t *object,
                                 const char *text_name,
                                 const char *base64_name);


/*
 * Creates what pr->args describe: a link if they have a target, else a paste.
 * Leaves the paste_draft_t in pr->task.result, or fails with its error.
 */
ngx_int_t ngx_paste_create_item(ngx_paste_request_t *pr);

/* The same for pr->input->elements: a draft for each, failed or not. */
ngx_int_t ngx_paste_create_items(ngx_paste_request_t *pr);

/* Fails with the 413 for a paste over paste_max_size. */
ngx_int_t ngx_paste_too_large(ngx_paste_request_t *pr);

/* What this request's drafts take from it; NULL when memory runs out. */
paste_origin_t *ngx_paste_origin(ngx_paste_request_t *pr, int kind);


#endif
