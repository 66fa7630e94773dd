/*
 * Visit counts: summed in each worker, and flushed off the request path.
 */

#ifndef NGX_PASTE_VISITS_H
#define NGX_PASTE_VISITS_H


#include "model/item.h"
#include "model/visitor.h"
#include "store/store.h"


ngx_int_t ngx_paste_visits_start(ngx_cycle_t *cycle, ngx_paste_store_t *store);

void ngx_paste_visit(ngx_paste_store_t *store, const paste_item_t *link,
                     const paste_visitor_t *visitor);


#endif
