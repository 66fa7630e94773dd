/*
 * Visit counts: summed in each worker, and flushed off the request path.
 */

#ifndef NGX_PASTE_VISITS_H
#define NGX_PASTE_VISITS_H


#include "model/item.h"
#include "model/tally.h"
#include "model/visitor.h"
#include "store/store.h"


typedef struct {
    ngx_paste_visits_t    *visits;
    const paste_visitor_t *visitor;
    ngx_flag_t             bot;
    paste_tally_entry_t    entry;
} ngx_paste_visit_t;


ngx_int_t ngx_paste_visits_start(ngx_cycle_t *cycle, ngx_paste_store_t *store);

/* Send the answer in between: the count's memory is fetched meanwhile. */
void ngx_paste_visit_begin(ngx_paste_visit_t *visit, ngx_paste_store_t *store,
                           const paste_item_t    *link,
                           const paste_visitor_t *visitor);
void ngx_paste_visit_count(const ngx_paste_visit_t *visit);


#endif
