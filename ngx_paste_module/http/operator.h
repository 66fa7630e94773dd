/*
 * The operator's own login: paste_user and paste_admin.
 */

#ifndef NGX_PASTE_OPERATOR_H
#define NGX_PASTE_OPERATOR_H


#include "http/request.h"


typedef struct {
    ngx_str_t name;
    bool      admin;
} ngx_paste_operator_t;


/* NGX_DECLINED if they say nothing, or nothing that may be believed. */
ngx_int_t ngx_paste_operator_login(ngx_paste_request_t  *pr,
                                   ngx_paste_operator_t *login);


#endif
