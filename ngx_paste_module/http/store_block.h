/*
 * The block "paste_store NAME { ... }".
 */

#ifndef NGX_PASTE_STORE_BLOCK_H
#define NGX_PASTE_STORE_BLOCK_H


#include "http/conf.h"


char *ngx_paste_store_block(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);

/* The store of this name, whose block may be still to come; or NULL. */
ngx_paste_store_t *ngx_paste_store_named(ngx_conf_t *cf, ngx_str_t name);


#endif
