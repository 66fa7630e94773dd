/*
 * "ids snowflake": a node's number, and the clock that its workers share.
 */

#ifndef NGX_PASTE_SNOWFLAKE_H
#define NGX_PASTE_SNOWFLAKE_H


#include "store/store.h"

#include "model/draft.h"


/* The directive "ids"; conf is the store. */
char *ngx_paste_ids(ngx_conf_t *cf, ngx_command_t *cmd, void *conf);

/* As paste_draft_mint(), for a draft without a slug.  Needs store->minter. */
bool ngx_paste_snowflake_mint(ngx_paste_store_t *store, paste_draft_t *draft,
                              const paste_pool_t *pool);


#endif
