/*
 * Creating links and pastes: ids, conflict retry, and the group commit.
 */

#ifndef NGX_PASTE_CREATE_H
#define NGX_PASTE_CREATE_H


#include "model/draft.h"
#include "store/store.h"


typedef paste_expiry_t ngx_paste_expiry_t;


/*
 * Stores each draft that has no error yet, and leaves in it the outcome: its
 * status and key, or its error.  Fails as a whole only when a store does.
 */
ngx_int_t ngx_paste_create(ngx_paste_task_t *task, ngx_paste_store_t *store,
                           paste_draft_t *drafts, ngx_uint_t count);


#endif
