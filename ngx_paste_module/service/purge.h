/*
 * The "purge" directives of a store: each tells a shared cache to forget what
 * has been revoked.
 */

#ifndef NGX_PASTE_PURGE_H
#define NGX_PASTE_PURGE_H


#include "store/store.h"


/*
 * Reads one directive, and returns the list of it and the others, which may be
 * NULL; or logs the cause and returns NULL.
 */
ngx_paste_purge_t *ngx_paste_purge_create(ngx_conf_t        *cf,
                                          ngx_paste_purge_t *others);

/*
 * For each location that mounts the store.  base_url ends in a slash, or is
 * empty, which is an error if a purge needs it.
 */
ngx_int_t ngx_paste_purge_site(ngx_conf_t *cf, ngx_paste_store_t *store,
                               ngx_str_t site, ngx_str_t base_url);

ngx_int_t ngx_paste_purge_start(ngx_cycle_t *cycle, ngx_paste_store_t *store);


#endif
