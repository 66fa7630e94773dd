/*
 * Brings the database's schema up to this module's.
 */

#ifndef NGX_PASTE_MIGRATE_H
#define NGX_PASTE_MIGRATE_H


#include "store/store.h"


/*
 * Under "migrate off" it only checks the schema.  Does nothing once any worker
 * has done it.
 */
ngx_int_t ngx_paste_migrate(ngx_paste_task_t *task, ngx_paste_store_t *store);


#endif
