/*
 * A store from its block in the configuration to a worker's exit.
 */

#ifndef NGX_PASTE_LIFECYCLE_H
#define NGX_PASTE_LIFECYCLE_H


#include "store/store.h"


/* Once its settings are known.  tag is the module. */
ngx_int_t ngx_paste_store_prepare(ngx_conf_t *cf, ngx_paste_store_t *store,
                                  void *tag);

/* In each worker.  Nothing here waits for a server. */
ngx_int_t ngx_paste_store_start(ngx_cycle_t *cycle, ngx_paste_store_t *store);
void      ngx_paste_store_stop(ngx_paste_store_t *store);


#endif
