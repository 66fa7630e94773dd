/*
 * The pages that the read routes and errors are shown as.
 */

#ifndef NGX_PASTE_PAGE_H
#define NGX_PASTE_PAGE_H


#include "http/request.h"


/* An open paste. */
ngx_int_t ngx_paste_page_paste(ngx_paste_request_t *pr);

/* "/ID+" for a link that has been found but not opened. */
ngx_int_t ngx_paste_page_preview(ngx_paste_request_t *pr);

/*
 * pr->task.error, with its status.  Where ngx_paste_open() gave it, this is the
 * page that asks for the password, or for consent to burn.
 */
ngx_int_t ngx_paste_page_error(ngx_paste_request_t *pr);


#endif
