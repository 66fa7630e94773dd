/*
 * The block "paste_store NAME { ... }".
 */

#ifndef NGX_PASTE_STORE_BLOCK_H
#define NGX_PASTE_STORE_BLOCK_H


#include "http/conf.h"


/* Names go into keys, metrics and logs as they are. */
#define NGX_PASTE_NAME_RULE "1 to 64 letters, digits, \"-\", \"_\" or \".\""

#define ngx_paste_is_name(s)                                                   \
    ((s).len > 0 && (s).len <= 64 && paste_str_is_word(s, "-_."))


char *ngx_paste_store_block(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);

/* The store of this name, whose block may be still to come; or NULL. */
ngx_paste_store_t *ngx_paste_store_named(ngx_conf_t *cf, ngx_str_t name);


#endif
