/*
 * The background work of paste_social: copying new posts into feeds, and
 * reclaiming what gone pastes and accounts have left.
 */

#ifndef NGX_PASTE_FANOUT_H
#define NGX_PASTE_FANOUT_H


#include "store/store.h"


/* For a worker's start; does nothing for a store without paste_social. */
ngx_int_t ngx_paste_fanout_start(ngx_cycle_t *cycle, ngx_paste_store_t *store);


#endif
