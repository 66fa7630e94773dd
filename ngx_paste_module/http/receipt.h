/*
 * The API's answer to a create.  Both steps take the drafts from task->result.
 */

#ifndef NGX_PASTE_RECEIPT_H
#define NGX_PASTE_RECEIPT_H


#include "http/request.h"


ngx_int_t ngx_paste_send_receipt(ngx_paste_request_t *pr);

/* Each has a status of its own; the whole is a 201 if all of them are. */
ngx_int_t ngx_paste_send_receipts(ngx_paste_request_t *pr);


#endif
