/*
 * PostgreSQL for tasks: lanes, and what an error means.
 */

#include "store/db.h"
#include "store/shared.h"


#define KB 1024L
#define MB (1024 * KB)


struct ngx_paste_db_s {
    ngx_paste_pg_lane_t  *lanes[NGX_PASTE_LANES];
    ngx_paste_pg_lane_t **replicas;
    ngx_uint_t            next_replica;
};


/* A query on its way without a task, or for several. */
typedef struct {
    ngx_paste_store_t      *store;
    ngx_paste_pg_handler_pt handler;
    void                   *data;
} errand_t;


static ngx_int_t  check_result(ngx_paste_task_t *task, void *store);
static void       errand_done(void *data, void *result);
static ngx_flag_t succeeded(ngx_paste_store_t *store, const PGresult *result);


static const ngx_paste_pg_limits_t lane_limits[NGX_PASTE_LANES] = {
    /* connections, pipeline, queries, bytes, timeout */
    [NGX_PASTE_LANE_READ] = { 1, 64, 1024, 4 * MB, 2000 },
    [NGX_PASTE_LANE_WRITE] = { 1, 16, 1024, 64 * MB, 5000 },
    [NGX_PASTE_LANE_QUERY] = { 3, 4, 512, 32 * MB, 10000 },
    [NGX_PASTE_LANE_BODY] = { 1, 2, 1024, 32 * MB, 20000 },
    [NGX_PASTE_LANE_JOB] = { 2, 1, 64, 32 * MB, 120000 },
};


ngx_int_t
ngx_paste_db_create(ngx_conf_t *cf, ngx_paste_store_t *store)
{
    ngx_uint_t       i;
    ngx_paste_db_t  *db;
    ngx_paste_pg_t **replicas = store->replicas.elts;

    db = ngx_pcalloc(cf->pool, sizeof(ngx_paste_db_t));
    if (db == NULL) {
        return NGX_ERROR;
    }

    for (i = 0; i < NGX_PASTE_LANES; i++) {
        db->lanes[i] = ngx_paste_pg_lane(cf, store->postgres, &lane_limits[i]);
        if (db->lanes[i] == NULL) {
            return NGX_ERROR;
        }
    }

    db->replicas = ngx_palloc(cf->pool, store->replicas.nelts * sizeof(void *));
    if (db->replicas == NULL) {
        return NGX_ERROR;
    }

    for (i = 0; i < store->replicas.nelts; i++) {
        db->replicas[i] = ngx_paste_pg_lane(cf, replicas[i],
                                            &lane_limits[NGX_PASTE_LANE_READ]);
        if (db->replicas[i] == NULL) {
            return NGX_ERROR;
        }
    }

    store->db = db;

    return NGX_OK;
}


void
ngx_paste_db_close(ngx_paste_store_t *store)
{
    ngx_uint_t       i;
    ngx_paste_pg_t **replicas = store->replicas.elts;

    ngx_paste_pg_close(store->postgres);

    for (i = 0; i < store->replicas.nelts; i++) {
        ngx_paste_pg_close(replicas[i]);
    }
}


ngx_paste_pg_lane_t *
ngx_paste_db_lane(ngx_paste_store_t *store, ngx_paste_lane_t lane)
{
    return store->db->lanes[lane];
}


ngx_paste_pg_lane_t *
ngx_paste_db_replica(ngx_paste_store_t *store)
{
    ngx_uint_t       tries, i;
    ngx_paste_pg_t **replicas = store->replicas.elts;

    for (tries = 0; tries < store->replicas.nelts; tries++) {
        i = store->db->next_replica++ % store->replicas.nelts;

        if (ngx_paste_health_is_up(ngx_paste_pg_health(replicas[i]))) {
            return store->db->replicas[i];
        }
    }

    return NULL;
}


ngx_int_t
ngx_paste_db_query(ngx_paste_task_t *task, ngx_paste_store_t *store,
                   ngx_paste_lane_t lane, const char *sql, ngx_uint_t nparams,
                   const ngx_str_t *params)
{
    ngx_paste_pg_query_t query = { sql, nparams, params };
    ngx_paste_op_t      *op;

    if (!store->shared->migrated) {
        return NGX_PASTE_UNAVAILABLE;
    }

    op = ngx_paste_op(task);
    if (op == NULL) {
        return NGX_ERROR;
    }

    ngx_paste_then(task, check_result, store);

    return ngx_paste_await(task, op,
                           ngx_paste_pg_send(store->db->lanes[lane], &query,
                                             ngx_paste_op_done, op));
}


static ngx_int_t
check_result(ngx_paste_task_t *task, void *store)
{
    const PGresult *result = task->result;
    const char     *state, *field, *cause;
    ngx_int_t       status;

    state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

    if (state == NULL || ngx_strncmp(state, "PT", 2) != 0) {
        return succeeded(store, result) ? NGX_OK : NGX_PASTE_UNAVAILABLE;
    }

    status = ngx_atoi((u_char *) state + 2, ngx_strlen(state + 2));
    field = PQresultErrorField(result, PG_DIAG_COLUMN_NAME);
    cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

    return ngx_paste_fail(
        task, status >= 400 && status < 600 ? status : NGX_PASTE_UNAVAILABLE,
        field && *field ? paste_format(&task->memory, "%s", field) : NULL,
        cause ? paste_format(&task->memory, "%s", cause) : NULL);
}


ngx_int_t
ngx_paste_db_send(ngx_paste_store_t *store, ngx_paste_pg_lane_t *lane,
                  const ngx_paste_pg_query_t *query,
                  ngx_paste_pg_handler_pt handler, void *data)
{
    errand_t *errand;

    errand = ngx_alloc(sizeof(errand_t), ngx_cycle->log);
    if (errand == NULL) {
        return NGX_ERROR;
    }

    *errand = (errand_t){ store, handler, data };

    if (ngx_paste_pg_send(lane, query, errand_done, errand) != NGX_OK) {
        ngx_free(errand);
        return NGX_ERROR;
    }

    return NGX_OK;
}


static void
errand_done(void *data, void *result)
{
    errand_t errand = *(errand_t *) data;

    ngx_free(data);

    if (result != NULL && !succeeded(errand.store, result)) {
        result = NULL;
    }

    if (errand.handler != NULL) {
        errand.handler(errand.data, result);
    }
}


static ngx_flag_t
succeeded(ngx_paste_store_t *store, const PGresult *result)
{
    const char *state, *cause;

    if (PQresultStatus(result) == PGRES_TUPLES_OK
        || PQresultStatus(result) == PGRES_COMMAND_OK)
    {
        return 1;
    }

    state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    cause = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

    /* Only the first line: the details may quote a user's data. */

    ngx_paste_health_warn(ngx_paste_pg_health(store->postgres),
                          "query failed: %s (SQLSTATE %s)", cause ? cause : "?",
                          state ? state : "?");

    /* The schema has gone, as when the database is made anew. */

    if (state != NULL && ngx_strcmp(state, "3F000") == 0) {
        store->shared->migrated = 0;
    }

    return 0;
}
