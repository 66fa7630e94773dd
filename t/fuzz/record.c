/*
 * The body of an import.  Whatever is let through is fit for PostgreSQL, and
 * every row is accounted for.
 */

#include "fuzz.h"
#include "model/parse.h"
#include "model/record.h"


static const paste_field_t fields[] = {
    { "columns", &paste_type_headings, PASTE_REQUIRED },
    { "rows", &paste_type_rows, PASTE_REQUIRED },
    { 0 },
};


static void
check_cells(const paste_record_t *record)
{
    paste_cell_t cell;
    paste_str_t  value;

    for (cell = 0; cell < PASTE_CELLS; cell++) {
        value = record->cells[cell];

        if (paste_headings[cell].shape == PASTE_SHAPE_NUMBER) {
            assert(value.len == 0 || value.len == 8);

        } else if (paste_headings[cell].shape != PASTE_SHAPE_BYTES) {
            assert(paste_str_is_text(value));
        }
    }

    assert(is_visible(record->cells[PASTE_CELL_TARGET]));
}


static void
check_records(const paste_records_t *records)
{
    const paste_record_t *record;
    size_t                i, left_out = 0;

    for (i = 0; i < records->count; i++) {
        record = &records->records[i];

        if (record->error.status) {
            assert(paste_str_is_text(paste_cstr(record->error.cause)));

        } else {
            check_cells(record);
        }

        left_out += record->error.status || record->existing;
    }

    assert(records->nitems + records->nothers + left_out == records->count);

    for (i = 1; i < records->nitems; i++) {
        assert(
            strcmp((char *) records->items[i - 1]->cells[PASTE_CELL_SLUG].data,
                   (char *) records->items[i]->cells[PASTE_CELL_SLUG].data)
            < 0);
    }
}


static void
fuzz(paste_str_t input)
{
    paste_error_t   error = { 0 };
    paste_check_t   check = { &pool, &POLICY, &error };
    paste_records_t records;
    json_t         *body = paste_json_parse(&pool, input, &error), *args;

    args = body ? paste_fields_check(&check, fields, body) : NULL;

    if (args != NULL
        && paste_records_read(&check, json_object_get(args, "columns"),
                              json_object_get(args, "rows"), &records))
    {
        check_records(&records);
    }

    json_decref(args);
    json_decref(body);
}
