/*
 * The statements are written from paste_columns and name every column, so that
 * this module keeps working when a later one has added more.
 */

#include "store/db.h"
#include "store/items.h"
#include "store/shared.h"


#define MAX_FETCH  256
#define MAX_INSERT 128

#define SQL_LEN 2048

/* The limit cuts nothing off; it gets a plan without a bitmap and a sort. */
#define BY_KEYS                                                                \
    " FROM paste.items WHERE key = ANY ($1::text[])"                           \
    " ORDER BY key LIMIT cardinality($1::text[])"

/* PostgreSQL counts microseconds from 2000. */
#define MS_TO_2000 946684800000LL

#define to_timestamp(ms)   (((ms) -MS_TO_2000) * 1000)
#define from_timestamp(us) ((us) / 1000 + MS_TO_2000)


struct ngx_paste_items_s {
    ngx_paste_batch_t primary;
    ngx_paste_batch_t replica;
    ngx_paste_batch_t insert;
};


static void      compose_statements(void);
static ngx_int_t send_fetch(ngx_paste_flight_t *flight, ngx_pool_t *pool,
                            ngx_paste_parcel_t **parcels, ngx_uint_t count);
static void      read_row(const PGresult *rows, int row, paste_item_t *item);
static ngx_int_t send_insert(ngx_paste_flight_t *flight, ngx_pool_t *pool,
                             ngx_paste_parcel_t **parcels, ngx_uint_t count);
static ngx_int_t column_array(ngx_pool_t *pool, const paste_column_t *column,
                              ngx_paste_parcel_t **parcels, ngx_uint_t count,
                              ngx_str_t *param);
static ngx_str_t column_value(const paste_item_t   *item,
                              const paste_column_t *column, u_char buf[8]);
static ngx_int_t found_if_true(ngx_paste_task_t *task, void *data);


static const struct {
    const char *name;
    ngx_uint_t  oid;
} column_types[] = {
    [PASTE_COLUMN_TEXT] = { "text", NGX_PASTE_OID_TEXT },
    [PASTE_COLUMN_BYTES] = { "bytea", NGX_PASTE_OID_BYTEA },
    [PASTE_COLUMN_JSON] = { "text", NGX_PASTE_OID_TEXT },
    [PASTE_COLUMN_LETTER] = { "\"char\"", NGX_PASTE_OID_CHAR },
    [PASTE_COLUMN_BOOLEAN] = { "bool", NGX_PASTE_OID_BOOL },
    [PASTE_COLUMN_INTEGER] = { "int8", NGX_PASTE_OID_INT8 },
    [PASTE_COLUMN_TIME] = { "timestamptz", NGX_PASTE_OID_TIMESTAMPTZ },
};

static char primary_sql[SQL_LEN];
static char replica_sql[SQL_LEN];
static char insert_sql[SQL_LEN];


ngx_int_t
ngx_paste_items_create(ngx_conf_t *cf, ngx_paste_store_t *store)
{
    ngx_paste_items_t *items;

    items = ngx_palloc(cf->pool, sizeof(ngx_paste_items_t));
    if (items == NULL) {
        return NGX_ERROR;
    }

    /* Whatever arrives during a commit shares the next one. */

    items->insert =
        (ngx_paste_batch_t){ send_insert, store, 1, MAX_INSERT, .patient = 1 };
    items->primary = (ngx_paste_batch_t){ send_fetch, store, 1, MAX_FETCH, 1 };
    items->replica = items->primary;
    items->replica.max_flights = store->replicas.nelts;

    ngx_paste_batch_init(&items->insert);
    ngx_paste_batch_init(&items->primary);
    ngx_paste_batch_init(&items->replica);

    store->items = items;

    compose_statements();

    return NGX_OK;
}


static void
compose_statements(void)
{
    u_char                list[SQL_LEN], *p = list, *end = list + SQL_LEN;
    ngx_uint_t            i;
    const paste_column_t *column;

    for (i = 0; i < PASTE_READ_COLUMNS; i++) {
        column = &paste_columns[i];
        p = ngx_slprintf(p, end, "%s%s%s", i ? ", " : "", column->name,
                         column->type == PASTE_COLUMN_JSON ? "::text" : "");
    }

    ngx_snprintf((u_char *) primary_sql, SQL_LEN, "SELECT %*s" BY_KEYS "%Z",
                 p - list, list);

    ngx_snprintf((u_char *) replica_sql, SQL_LEN,
                 "SELECT %*s, (SELECT position FROM paste.state)" BY_KEYS "%Z",
                 p - list, list);

    for (p = list, i = 0; i < PASTE_COLUMNS; i++) {
        column = &paste_columns[i];
        p = ngx_slprintf(p, end, "%s%s => $%ui::%s[]", i ? ", " : "",
                         column->name, i + 1, column_types[column->type].name);
    }

    ngx_snprintf((u_char *) insert_sql, SQL_LEN,
                 "SELECT place, verdict, renewed FROM paste.insert_items(%*s)"
                 " ORDER BY place%Z",
                 p - list, list);
}


ngx_int_t
ngx_paste_items_fetch(ngx_paste_task_t *task, ngx_paste_store_t *store,
                      ngx_paste_parcel_t *parcel, ngx_flag_t replica)
{
    return ngx_paste_batch_join(
        task, replica ? &store->items->replica : &store->items->primary, parcel,
        1);
}


static ngx_int_t
send_fetch(ngx_paste_flight_t *flight, ngx_pool_t *pool,
           ngx_paste_parcel_t **parcels, ngx_uint_t count)
{
    ngx_paste_store_t   *store = flight->batch->data;
    ngx_paste_pg_lane_t *lane = ngx_paste_db_lane(store, NGX_PASTE_LANE_READ);
    ngx_paste_db_array_t keys;
    ngx_str_t            param;
    ngx_paste_pg_query_t query = { primary_sql, 1, &param };
    ngx_uint_t           i;
    size_t               bytes = 0;

    if (flight->batch == &store->items->replica) {
        lane = ngx_paste_db_replica(store);
        query.sql = replica_sql;
    }

    for (i = 0; i < count; i++) {
        bytes += parcels[i]->key.len;
    }

    if (lane == NULL
        || ngx_paste_db_array(&keys, pool, NGX_PASTE_OID_TEXT, count, bytes)
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    for (i = 0; i < count; i++) {
        ngx_paste_db_array_add(&keys, parcels[i]->key);
    }

    param = ngx_paste_db_array_param(&keys);

    ngx_paste_stats_batch(&store->shared->stats, NGX_PASTE_BATCH_READ, count);

    return ngx_paste_db_send(store, lane, &query, ngx_paste_batch_landed,
                             flight);
}


ngx_flag_t
ngx_paste_items_find(const PGresult *rows, ngx_str_t key, paste_item_t *item,
                     int64_t *position)
{
    int row, order, low = 0, high = PQntuples(rows);

    while (low < high) {
        row = low + (high - low) / 2;
        order = paste_str_order(key, ngx_paste_db_bytes(rows, row, 0));

        if (order < 0) {
            high = row;

        } else if (order > 0) {
            low = row + 1;

        } else {
            read_row(rows, row, item);

            if (PQnfields(rows) > PASTE_READ_COLUMNS) {
                *position = ngx_paste_db_number(rows, row, PASTE_READ_COLUMNS);
            }

            return 1;
        }
    }

    return 0;
}


static void
read_row(const PGresult *rows, int row, paste_item_t *item)
{
    int                   i;
    int64_t               number;
    const paste_column_t *column;

    ngx_memzero(item, sizeof(paste_item_t));

    for (i = 0; i < PASTE_READ_COLUMNS; i++) {

        if (PQgetlength(rows, row, i) == 0) {
            continue;
        }

        column = &paste_columns[i];

        if (paste_column_is_string(column)) {
            *paste_column_string(item, column) =
                ngx_paste_db_bytes(rows, row, i);
            continue;
        }

        number = ngx_paste_db_number(rows, row, i);

        *paste_column_number(item, column) =
            column->type == PASTE_COLUMN_TIME ? from_timestamp(number) : number;
    }
}


ngx_int_t
ngx_paste_items_insert(ngx_paste_task_t *task, ngx_paste_store_t *store,
                       ngx_paste_parcel_t *parcels, ngx_uint_t count)
{
    return ngx_paste_batch_join(task, &store->items->insert, parcels, count);
}


static ngx_int_t
send_insert(ngx_paste_flight_t *flight, ngx_pool_t *pool,
            ngx_paste_parcel_t **parcels, ngx_uint_t count)
{
    ngx_paste_store_t   *store = flight->batch->data;
    ngx_str_t            params[PASTE_COLUMNS];
    ngx_paste_pg_query_t query = { insert_sql, PASTE_COLUMNS, params };
    ngx_uint_t           i;

    for (i = 0; i < PASTE_COLUMNS; i++) {
        if (column_array(pool, &paste_columns[i], parcels, count, &params[i])
            != NGX_OK) {
            return NGX_ERROR;
        }
    }

    ngx_paste_stats_batch(&store->shared->stats, NGX_PASTE_BATCH_INSERT, count);

    return ngx_paste_db_send(store,
                             ngx_paste_db_lane(store, NGX_PASTE_LANE_WRITE),
                             &query, ngx_paste_batch_landed, flight);
}


/* One column of all the items; NULL if none of them has it. */

static ngx_int_t
column_array(ngx_pool_t *pool, const paste_column_t *column,
             ngx_paste_parcel_t **parcels, ngx_uint_t count, ngx_str_t *param)
{
    ngx_paste_db_array_t array;
    ngx_uint_t           i;
    size_t               bytes = 0;
    u_char               buf[8];

    for (i = 0; i < count; i++) {
        bytes += column_value(parcels[i]->data, column, buf).len;
    }

    if (bytes == 0) {
        *param = NGX_PASTE_DB_NULL;
        return NGX_OK;
    }

    if (ngx_paste_db_array(&array, pool, column_types[column->type].oid, count,
                           bytes)
        != NGX_OK)
    {
        return NGX_ERROR;
    }

    for (i = 0; i < count; i++) {
        ngx_paste_db_array_add(&array,
                               column_value(parcels[i]->data, column, buf));
    }

    *param = ngx_paste_db_array_param(&array);

    return NGX_OK;
}


static ngx_str_t
column_value(const paste_item_t *item, const paste_column_t *column,
             u_char buf[8])
{
    int64_t *number = paste_column_number(item, column);

    if (!paste_column_is_set(item, column)) {
        return NGX_PASTE_DB_NULL;
    }

    switch (column->type) {

    case PASTE_COLUMN_LETTER:
    case PASTE_COLUMN_BOOLEAN:
        buf[0] = (u_char) *number;
        return paste_bytes(buf, 1);

    case PASTE_COLUMN_INTEGER:
        return ngx_paste_db_int8(buf, *number);

    case PASTE_COLUMN_TIME:
        return ngx_paste_db_int8(buf, to_timestamp(*number));

    default:
        return *paste_column_string(item, column);
    }
}


/* There is a row for each item that was not simply inserted, in order. */

ngx_paste_verdict_t
ngx_paste_items_verdict(const PGresult           *verdicts,
                        const ngx_paste_parcel_t *parcel)
{
    paste_item_t       *item = parcel->data;
    ngx_paste_verdict_t verdict;
    int64_t             place = (int64_t) parcel->place + 1;
    int                 row, low = 0, high = PQntuples(verdicts);

    while (low < high) {
        row = low + (high - low) / 2;

        if (ngx_paste_db_number(verdicts, row, 0) < place) {
            low = row + 1;

        } else {
            high = row;
        }
    }

    if (low == PQntuples(verdicts)
        || ngx_paste_db_number(verdicts, low, 0) != place)
    {
        return NGX_PASTE_INSERTED;
    }

    verdict = ngx_paste_db_number(verdicts, low, 1);

    if (verdict == NGX_PASTE_REUSED) {
        item->expires_at =
            PQgetisnull(verdicts, low, 2)
                ? 0
                : from_timestamp(ngx_paste_db_number(verdicts, low, 2));
    }

    return verdict;
}


ngx_int_t
ngx_paste_items_use(ngx_paste_task_t *task, ngx_paste_store_t *store,
                    const paste_item_t *item)
{
    u_char    buf[8];
    ngx_str_t params[] = {
        item->key, ngx_paste_db_int8(buf, to_timestamp(item->created_at))
    };

    ngx_paste_then(task, found_if_true, NULL);

    return ngx_paste_db_query(
        task, store, NGX_PASTE_LANE_WRITE,
        "SELECT paste.use_item($1::text, $2::timestamptz)", 2, params);
}


ngx_int_t
ngx_paste_items_befriend(ngx_paste_task_t *task, ngx_paste_store_t *store,
                         const paste_item_t *item, int64_t account)
{
    u_char    buf[2][8];
    ngx_str_t params[] = { ngx_paste_db_int8(buf[0], item->owner),
                           ngx_paste_db_int8(buf[1], account) };

    ngx_paste_then(task, found_if_true, NULL);

    return ngx_paste_db_query(task, store, NGX_PASTE_LANE_READ,
                              "SELECT paste.is_friend($1::int8, $2::int8)", 2,
                              params);
}


static ngx_int_t
found_if_true(ngx_paste_task_t *task, void *data)
{
    return ngx_paste_db_number(task->result, 0, 0) ? NGX_OK : 404;
}


ngx_uint_t
ngx_paste_items_queued(ngx_paste_store_t *store, ngx_paste_lane_t lane)
{
    return lane == NGX_PASTE_LANE_READ    ? store->items->primary.queued
           : lane == NGX_PASTE_LANE_WRITE ? store->items->insert.queued
                                          : 0;
}
