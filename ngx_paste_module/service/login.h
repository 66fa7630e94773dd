/*
 * Whom a key, a cookie or the operator's login stands for.  Each worker keeps
 * the answers, and believes them until "@ACCOUNT" is revoked.
 */

#ifndef NGX_PASTE_LOGIN_H
#define NGX_PASTE_LOGIN_H


#include "store/store.h"

#include "model/viewer.h"


/* The first two are the letters that the database stores. */
enum {
    NGX_PASTE_LOGIN_KEY = 'k',
    NGX_PASTE_LOGIN_COOKIE = 's',
    NGX_PASTE_LOGIN_OPERATOR = 'o'
};


typedef struct {
    u_char kind;
    u_char hash[PASTE_HASH_LEN]; /* of the secret, or of the operator's login */
} ngx_paste_credential_t;


typedef struct {
    ngx_paste_credential_t credential;

    paste_viewer_t viewer; /* a stranger if the credential is unknown */
    bool           suspended;
} ngx_paste_login_t;


/*
 * Completes login from this worker's memory.  NGX_AGAIN if it has to be fetched
 * again, or is being fetched; NGX_DECLINED if the worker has never met it.
 */
ngx_int_t ngx_paste_login_recall(ngx_paste_store_t *store,
                                 ngx_paste_login_t *login);

/* Completes it from the primary.  name is for the operator's login only. */
ngx_int_t ngx_paste_login_fetch(ngx_paste_task_t  *task,
                                ngx_paste_store_t *store,
                                ngx_paste_login_t *login, ngx_str_t name);

ngx_flag_t ngx_paste_is_admin_key(ngx_paste_store_t *store,
                                  const u_char       hash[PASTE_HASH_LEN]);


#endif
