/*
 * Reclaims what has expired.  Reads never depend on it.
 */

#ifndef NGX_PASTE_SWEEP_H
#define NGX_PASTE_SWEEP_H


#include "store/store.h"


ngx_int_t ngx_paste_sweep_start(ngx_cycle_t *cycle, ngx_paste_store_t *store);


#endif
