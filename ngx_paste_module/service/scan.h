/*
 * The "scan" directive: shows each new or edited item to the operator's
 * scanner, and takes down what it blocks.  The SQL that creates or edits queues
 * the item.
 */

#ifndef NGX_PASTE_SCAN_H
#define NGX_PASTE_SCAN_H


#include "store/store.h"


/* Reads the directive; logs the cause and returns NULL. */
ngx_paste_scan_t *ngx_paste_scan_create(ngx_conf_t *cf);

/* Does nothing if the store has no scanner. */
ngx_int_t ngx_paste_scan_start(ngx_cycle_t *cycle, ngx_paste_store_t *store);


#endif
