/*
 * PostgreSQL for tasks: lanes, statements and binary values.
 *
 * An SQL function refuses a caller with paste.refuse(status, cause, field),
 * which fails the task with those.  Any other error is NGX_PASTE_UNAVAILABLE.
 */

#ifndef NGX_PASTE_DB_H
#define NGX_PASTE_DB_H


#include <jansson.h>

#include "store/store.h"


ngx_int_t ngx_paste_db_create(ngx_conf_t *cf, ngx_paste_store_t *store);
void      ngx_paste_db_close(ngx_paste_store_t *store);

ngx_paste_pg_lane_t *ngx_paste_db_lane(ngx_paste_store_t *store,
                                       ngx_paste_lane_t   lane);

/* A replica's lane, taking turns among those that are up; or NULL. */
ngx_paste_pg_lane_t *ngx_paste_db_replica(ngx_paste_store_t *store);

/*
 * Leaves a PGresult in task->result.  sql must last for good.  Fails until the
 * schema has been migrated.
 */
ngx_int_t ngx_paste_db_query(ngx_paste_task_t *task, ngx_paste_store_t *store,
                             ngx_paste_lane_t lane, const char *sql,
                             ngx_uint_t nparams, const ngx_str_t *params);

/* The same without a task.  The handler's result is NULL after any error. */
ngx_int_t ngx_paste_db_send(ngx_paste_store_t *store, ngx_paste_pg_lane_t *lane,
                            const ngx_paste_pg_query_t *query,
                            ngx_paste_pg_handler_pt handler, void *data);


/* Parameters.  A text or bytea is an ngx_str_t as it is. */

#define NGX_PASTE_DB_NULL ((ngx_str_t){ 0, NULL })

ngx_str_t ngx_paste_db_int8(u_char buf[8], int64_t value);
ngx_str_t ngx_paste_db_bool(ngx_flag_t value);

/* For "$n::text::jsonb"; data is NULL when memory runs out. */
ngx_str_t ngx_paste_db_json(ngx_pool_t *pool, const json_t *value);


/* A one-dimensional array being built. */
typedef struct {
    u_char *start;
    u_char *last;
} ngx_paste_db_array_t;

#define NGX_PASTE_OID_BOOL        16
#define NGX_PASTE_OID_BYTEA       17
#define NGX_PASTE_OID_CHAR        18
#define NGX_PASTE_OID_INT8        20
#define NGX_PASTE_OID_TEXT        25
#define NGX_PASTE_OID_TIMESTAMPTZ 1184

/* For exactly count elements, of at most bytes in all. */
ngx_int_t ngx_paste_db_array(ngx_paste_db_array_t *array, ngx_pool_t *pool,
                             ngx_uint_t oid, ngx_uint_t count, size_t bytes);
void      ngx_paste_db_array_add(ngx_paste_db_array_t *array, ngx_str_t value);

#define ngx_paste_db_array_param(array)                                        \
    paste_bytes((array)->start, (array)->last - (array)->start)


/* Results.  NULL is empty, or zero. */

ngx_str_t ngx_paste_db_bytes(const PGresult *result, int row, int column);

/* Any integer, boolean or "char". */
int64_t ngx_paste_db_number(const PGresult *result, int row, int column);
int64_t ngx_paste_db_to_number(ngx_str_t value);


#endif
