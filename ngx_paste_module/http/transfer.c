/*
 * Import and export.  A batch of rows is checked on a thread, and stored with
 * one statement for its links and pastes and then one for the rest.  What is
 * there already is left alone, so a batch can be sent again.
 */

#include "async/thread.h"
#include "http/call.h"
#include "http/item.h"
#include "http/response.h"
#include "model/json.h"
#include "model/record.h"
#include "store/body.h"
#include "store/db.h"


/* The settings, and an array for each cell. */
#define PARAMS (1 + PASTE_CELLS)

#define SQL_LEN 2048


typedef struct {
    ngx_paste_request_t *pr;
    paste_records_t      rows;
    ngx_uint_t           bodies_done;

    ngx_pool_t *pool; /* a thread's, for the arrays */
    ngx_str_t   item_params[PARAMS];
    ngx_str_t   other_params[3];
    ngx_str_t   answer;
} import_t;


static ngx_int_t read_rows(const paste_pool_t *pool, void *data);
static ngx_int_t write_bodies(ngx_paste_task_t *task, void *data);
static ngx_int_t encode(const paste_pool_t *pool, void *data);
static ngx_int_t store_items(ngx_paste_task_t *task, void *data);
static ngx_int_t store_others(ngx_paste_task_t *task, void *data);
static ngx_int_t conclude(ngx_paste_task_t *task, void *data);


static const struct {
    const char *name;
    ngx_uint_t  oid;
} types[] = {
    [PASTE_SHAPE_TEXT] = { "text", NGX_PASTE_OID_TEXT },
    [PASTE_SHAPE_JSON] = { "text", NGX_PASTE_OID_TEXT },
    [PASTE_SHAPE_BYTES] = { "bytea", NGX_PASTE_OID_BYTEA },
    [PASTE_SHAPE_NUMBER] = { "int8", NGX_PASTE_OID_INT8 },
};


static void
destroy_pool(void *pool)
{
    ngx_destroy_pool(pool);
}


static ngx_int_t
import_batch(ngx_paste_request_t *pr)
{
    import_t           *im;
    ngx_pool_cleanup_t *cleanup;
    json_t             *settings;

    im = ngx_pcalloc(pr->task.pool, sizeof(import_t));
    cleanup = ngx_pool_cleanup_add(pr->task.pool, 0);

    if (im == NULL || cleanup == NULL) {
        return NGX_ERROR;
    }

    im->pr = pr;
    im->pool = ngx_create_pool(NGX_DEFAULT_POOL_SIZE, ngx_cycle->log);

    if (im->pool == NULL) {
        return NGX_ERROR;
    }

    cleanup->handler = destroy_pool;
    cleanup->data = im->pool;

    settings = json_pack(
        "{s:s%, s:I, s:O*, s:b, s:b}", "site", pr->conf->site.data,
        pr->conf->site.len, "account", (json_int_t) pr->viewer.account, "user",
        json_object_get(pr->args, "user"), "dry_run",
        paste_arg_flag(pr->args, "dry_run"), "social", (int) pr->conf->social);

    im->item_params[0] = im->other_params[0] =
        ngx_paste_db_json(pr->task.pool, ngx_paste_keep(pr, settings));

    if (im->item_params[0].data == NULL) {
        return NGX_ERROR;
    }

    ngx_paste_then(&pr->task, write_bodies, im);

    return ngx_paste_offload(&pr->task, read_rows, im);
}


static ngx_int_t
read_rows(const paste_pool_t *pool, void *data)
{
    import_t            *im = data;
    ngx_paste_request_t *pr = im->pr;
    paste_check_t        check = { pool, &pr->input->policy, &pr->task.error };

    return paste_records_read(&check, json_object_get(pr->args, "columns"),
                              json_object_get(pr->args, "rows"), &im->rows)
               ? NGX_OK
               : NGX_ERROR;
}


static ngx_int_t
write_bodies(ngx_paste_task_t *task, void *data)
{
    import_t       *im = data;
    paste_record_t *record;

    if (paste_arg_flag(im->pr->args, "dry_run")) {
        im->bodies_done = im->rows.nitems;
    }

    while (im->bodies_done < im->rows.nitems) {
        record = im->rows.items[im->bodies_done++];

        if (record->body[0].len) {
            ngx_paste_then(task, write_bodies, im);

            return ngx_paste_body_write(task, im->pr->store, record->body,
                                        &record->cells[PASTE_CELL_BODY]);
        }
    }

    ngx_paste_then(task, store_items, im);

    return ngx_paste_offload(task, encode, im);
}


/* One cell of each record as an array; NULL if none of them has it. */

static bool
encode_cell(import_t *im, paste_record_t **records, size_t count,
            paste_cell_t cell, ngx_str_t *param)
{
    ngx_paste_db_array_t array;
    ngx_str_t            value;
    size_t               i, bytes = 0;

    for (i = 0; i < count; i++) {
        bytes += records[i]->cells[cell].len;
    }

    if (bytes == 0) {
        return true;
    }

    if (ngx_paste_db_array(&array, im->pool,
                           types[paste_headings[cell].shape].oid, count, bytes)
        != NGX_OK)
    {
        return false;
    }

    for (i = 0; i < count; i++) {
        value = records[i]->cells[cell];
        ngx_paste_db_array_add(&array, value.len ? value : NGX_PASTE_DB_NULL);
    }

    *param = ngx_paste_db_array_param(&array);

    return true;
}


static ngx_int_t
encode(const paste_pool_t *pool, void *data)
{
    import_t        *im = data;
    paste_records_t *rows = &im->rows;
    paste_cell_t     cell;

    for (cell = 0; cell < PASTE_CELLS; cell++) {
        if (!encode_cell(im, rows->items, rows->nitems, cell,
                         &im->item_params[1 + cell]))
        {
            return NGX_ERROR;
        }
    }

    if (!encode_cell(im, rows->others, rows->nothers, PASTE_CELL_KIND,
                     &im->other_params[1])
        || !encode_cell(im, rows->others, rows->nothers, PASTE_CELL_DETAILS,
                        &im->other_params[2]))
    {
        return NGX_ERROR;
    }

    /* Freeing them is work too.  No cell is looked at from here on. */

    json_array_clear(json_object_get(im->pr->args, "rows"));

    return NGX_OK;
}


static const char *
items_sql(void)
{
    static u_char          sql[SQL_LEN];
    u_char                *p, *end = sql + SQL_LEN;
    const paste_heading_t *heading;

    if (sql[0] == '\0') {
        p = ngx_slprintf(sql, end,
                         "SELECT * FROM paste.import_items($1::text::jsonb");

        for (heading = paste_headings; heading < paste_headings + PASTE_CELLS;
             heading++)
        {
            p = ngx_slprintf(p, end, ", %s => $%z::%s[]", heading->name,
                             heading - paste_headings + 2,
                             types[heading->shape].name);
        }

        ngx_slprintf(p, end, ")%Z");
    }

    return (const char *) sql;
}


/* The statement has given a row for each record that it did not store. */

static void
take_verdicts(ngx_paste_task_t *task, paste_record_t **records, size_t count)
{
    const PGresult *verdicts = task->result;
    paste_record_t *record;
    size_t          place;
    int             row;

    for (row = 0; count && row < PQntuples(verdicts); row++) {
        place = ngx_paste_db_number(verdicts, row, 0) - 1;

        if (place >= count) {
            continue;
        }

        record = records[place];
        record->existing = PQgetisnull(verdicts, row, 1);

        if (!record->existing) {
            paste_invalid(&record->error,
                          paste_format(&task->memory, "%s",
                                       PQgetvalue(verdicts, row, 1)));
        }
    }
}


static ngx_int_t
store_items(ngx_paste_task_t *task, void *data)
{
    import_t *im = data;

    ngx_paste_then(task, store_others, im);

    return im->rows.nitems == 0
               ? NGX_OK
               : ngx_paste_db_query(task, im->pr->store, NGX_PASTE_LANE_QUERY,
                                    items_sql(), PARAMS, im->item_params);
}


static ngx_int_t
store_others(ngx_paste_task_t *task, void *data)
{
    import_t *im = data;

    take_verdicts(task, im->rows.items, im->rows.nitems);

    ngx_paste_then(task, conclude, im);

    return im->rows.nothers == 0
               ? NGX_OK
               : ngx_paste_db_query(task, im->pr->store, NGX_PASTE_LANE_QUERY,
                                    "SELECT * FROM paste.import_others("
                                    "$1::text::jsonb, $2::text[], $3::text[])",
                                    3, im->other_params);
}


static ngx_int_t
write_answer(const paste_pool_t *pool, void *data)
{
    import_t            *im = data;
    json_t              *rejected = json_array(), *answer;
    const paste_error_t *error;
    int                  row, imported = 0, existing = 0;

    for (row = 0; row < (int) im->rows.count; row++) {
        error = &im->rows.records[row].error;

        if (error->status == 0) {
            *(im->rows.records[row].existing ? &existing : &imported) += 1;

        } else if (json_array_append_new(
                       rejected,
                       json_pack("{s:i, s:s++}", "row", row, "detail",
                                 error->field ? error->field : "",
                                 error->field ? ": " : "", error->cause)))
        {
            json_decref(rejected);
            return NGX_ERROR;
        }
    }

    answer = json_pack("{s:i, s:i, s:o}", "imported", imported, "existing",
                       existing, "rejected", rejected);

    im->answer = paste_json_dump(pool, answer);
    json_decref(answer);

    return im->answer.data ? NGX_OK : NGX_ERROR;
}


static ngx_int_t
send_answer(ngx_paste_task_t *task, void *data)
{
    import_t *im = data;

    task->result = &im->answer;

    return ngx_paste_call_forward(im->pr);
}


static ngx_int_t
conclude(ngx_paste_task_t *task, void *data)
{
    import_t *im = data;

    take_verdicts(task, im->rows.others, im->rows.nothers);

    ngx_paste_then(task, send_answer, im);

    return ngx_paste_offload(task, write_answer, im);
}


static ngx_int_t
send_content(ngx_paste_request_t *pr)
{
    paste_item_t *item = &pr->lookup.item;

    if (item->kind != PASTE_PASTE || item->gone == PASTE_DELETED
        || paste_item_is_expired(item, ngx_paste_now())
        || item->created_at != paste_arg_int(pr->args, "created_at"))
    {
        return NGX_HTTP_NOT_FOUND;
    }

    /* This read burns nothing, so the body has no lease to keep or to end. */

    item->max_uses = 0;

    return ngx_paste_send_in_json(
        pr, json_pack("{s:I}", "size", (json_int_t) item->size), "content",
        "content_base64");
}


/* Past every guard: an export holds all that the store does. */

static ngx_int_t
export_content(ngx_paste_request_t *pr)
{
    pr->lookup.store = pr->store;
    pr->lookup.key = paste_arg_str(pr->args, "key");

    ngx_paste_next(pr, send_content);

    return ngx_paste_read(&pr->task, &pr->lookup);
}


static const paste_field_t import_fields[] = {
    { "columns", &paste_type_headings, PASTE_REQUIRED },
    { "rows", &paste_type_rows, PASTE_REQUIRED },
    { "user", &paste_type_text },
    { "dry_run", &paste_type_boolean },
    { 0 },
};

static const paste_field_t export_fields[] = {
    { "cursor", &paste_type_text },
    { 0 },
};

static const paste_field_t content_fields[] = {
    { "created_at", &paste_type_time, PASTE_REQUIRED },
    { 0 },
};


const ngx_paste_route_t ngx_paste_transfer_routes[] = {

    { NGX_HTTP_POST, "v1/admin/import", NGX_PASTE_GROUP_API, NGX_PASTE_ADMIN,
      NGX_PASTE_LARGE, .fields = import_fields, .handler = import_batch,
      .summary = "Import a batch of rows", .answer = "ImportResult" },

    { NGX_HTTP_GET, "v1/admin/export", NGX_PASTE_GROUP_API, NGX_PASTE_ADMIN,
      .fields = export_fields, .sql = NGX_PASTE_CALL("export_page"),
      .summary = "Export a page of rows", .answer = "ExportPage" },

    { NGX_HTTP_GET, "v1/admin/export/{id}", NGX_PASTE_GROUP_API,
      NGX_PASTE_ADMIN, .fields = content_fields, .handler = export_content,
      .summary = "Export the bytes of a paste too large for a page",
      .answer = "ExportContent" },

    { 0 },
};
