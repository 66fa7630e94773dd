/*
 * Checking the rows of an import.  Cells are checked by the fields that check a
 * new link or paste, but without an object for each row: there are millions.
 */

#include <endian.h>
#include <stdlib.h>

#include "model/draft.h"
#include "model/host.h"
#include "model/json.h"
#include "model/record.h"


#define LINK  0x01
#define PASTE 0x02
#define OTHER 0x04
#define ITEM  (LINK | PASTE)

#define ACCOUNT_MAX 80 /* a name, or "#" and the hash of a cookie */
#define KEYS_MAX    100
#define STATS_MAX   50000
#define REASON_MAX  2000
#define COMMENT_MAX 10000
#define COUNT_MAX   1000000000000LL
#define LAST_DAY    2932896 /* of the year 9999 */


typedef struct {
    paste_check_t       *check;
    size_t               width;
    paste_cell_t         cells[PASTE_SENT_CELLS]; /* of each column */
    const paste_field_t *fields[PASTE_SENT_CELLS];
} layout_t;


#define heading(cell, name, shape, kinds)                                      \
    [PASTE_CELL_##cell] = { name, PASTE_SHAPE_##shape, kinds }

const paste_heading_t paste_headings[PASTE_CELLS] = {
    heading(KIND, "kind", TEXT, ITEM | OTHER),
    heading(SLUG, "slug", TEXT, ITEM),
    heading(TARGET, "target", TEXT, LINK),
    heading(TITLE, "title", TEXT, ITEM),
    heading(TAGS, "tags", JSON, LINK),
    heading(OWNER, "owner", TEXT, ITEM),
    heading(CREATED_AT, "created_at", NUMBER, ITEM),
    heading(EXPIRES_AT, "expires_at", NUMBER, ITEM),
    heading(STARTS_AT, "starts_at", NUMBER, LINK),
    heading(VISITS, "visits", NUMBER, LINK),
    heading(STATE, "state", TEXT, ITEM),
    heading(CHOSEN_BY, "chosen_by", TEXT, ITEM),
    heading(MAX_VISITS, "max_visits", NUMBER, LINK),
    heading(USES, "uses", NUMBER, LINK),
    heading(REDIRECT, "redirect", NUMBER, LINK),
    heading(FORWARD_QUERY, "forward_query", NUMBER, LINK),
    heading(FORWARD_PATH, "forward_path", NUMBER, LINK),
    heading(RULES, "rules", JSON, LINK),
    heading(VISIBILITY, "visibility", TEXT, PASTE),
    heading(FILENAME, "filename", TEXT, PASTE),
    heading(LANGUAGE, "language", TEXT, PASTE),
    heading(BURN, "burn", NUMBER, PASTE),
    heading(ENCRYPTED, "encrypted", NUMBER, PASTE),
    heading(PASSWORD_HASH, "password_hash", TEXT, ITEM),
    heading(TOKEN_HASH, "token_hash", TEXT, ITEM),
    heading(STATS, "stats", JSON, LINK),
    heading(DETAILS, "details", JSON, OTHER),
    heading(CONTENT, "content_base64", BYTES, PASTE),
    heading(HOSTS, "hosts", TEXT, LINK),
    heading(MEDIA, "media", NUMBER, PASTE),
    heading(SIZE, "size", NUMBER, PASTE),
    heading(BODY, "body", TEXT, PASTE),
    heading(GZIP_SIZE, "gzip_size", NUMBER, PASTE),
};


paste_cell_t
paste_cell_named(paste_str_t name)
{
    paste_cell_t cell;

    for (cell = 0; cell < PASTE_SENT_CELLS; cell++) {
        if (paste_str_equal(name, paste_cstr(paste_headings[cell].name))) {
            return cell;
        }
    }

    return PASTE_CELLS;
}


static json_t *
check_headings(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    bool         seen[PASTE_CELLS + 1] = { [PASTE_CELLS] = true };
    size_t       i;
    paste_cell_t cell;

    if (!json_is_array(value)) {
        return paste_check_refuse(check, "must be an array of names");
    }

    for (i = 0; i < json_array_size(value); i++) {
        cell = paste_cell_named(paste_json_bytes(json_array_get(value, i)));

        if (seen[cell]) {
            return paste_check_refuse(
                check, paste_format(check->pool, "name %zu is %s", i + 1,
                                    cell == PASTE_CELLS ? "not a known column"
                                                        : "given twice"));
        }

        seen[cell] = true;
    }

    return json_incref(value);
}

const paste_type_t paste_type_headings = {
    check_headings, "{\"type\":\"array\",\"items\":{\"type\":\"string\"}}"
};


static bool
is_list(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    return (json_is_array(value)
            && (int64_t) json_array_size(value) <= field->max)
           || paste_invalid(check->error,
                            paste_format(check->pool,
                                         "must be an array of at most %d",
                                         (int) field->max));
}


static json_t *
check_rows(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    static const paste_field_t limit = { .max = PASTE_RECORDS_MAX };

    return is_list(check, &limit, value) ? json_incref(value) : NULL;
}

const paste_type_t paste_type_rows = {
    check_rows, "{\"type\":\"array\",\"items\":{\"type\":\"array\"}}"
};


/* An object within a cell: its own field at fault goes into the cause. */

static json_t *
check_object(paste_check_t *check, const paste_field_t *fields, json_t *value)
{
    paste_check_t  inner = *check;
    paste_error_t *error = check->error;

    value = paste_fields_check(&inner, fields, value);

    if (value == NULL && error->field != NULL) {
        error->cause =
            paste_format(check->pool, "%s: %s", error->field, error->cause);
    }

    return value;
}


static json_t *
check_objects(paste_check_t *check, const paste_field_t *field, json_t *value,
              const paste_field_t *fields)
{
    size_t  i;
    json_t *object;

    if (!is_list(check, field, value)) {
        return NULL;
    }

    for (i = 0; i < json_array_size(value); i++) {
        object = check_object(check, fields, json_array_get(value, i));

        if (object == NULL) {
            return NULL;
        }

        json_array_set_new(value, i, object);
    }

    return json_incref(value);
}


static json_t *
check_digest(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    const char *hex = json_string_value(value);

    if (json_string_length(value) != (size_t) 2 * PASTE_HASH_LEN
        || strspn(hex, "0123456789abcdef") != json_string_length(value))
    {
        return paste_check_refuse(check, "must be a SHA-256 in hexadecimal");
    }

    return json_incref(value);
}

static const paste_type_t digest = { check_digest };


static json_t *
check_scrypt(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    paste_str_t hash = paste_json_bytes(value);

    if (!paste_str_starts(hash, paste_str("$scrypt$"))
        || hash.len > PASTE_TEXT_MAX || !paste_str_is_word(hash, "$=,"))
    {
        return paste_check_refuse(check, "must be a hash from an export");
    }

    return json_incref(value);
}

static const paste_type_t scrypt = { check_scrypt };


static json_t *
check_domain(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    paste_host_t host;
    paste_str_t  name = paste_json_bytes(value);

    if (name.len == 0 || name.len > PASTE_TEXT_MAX
        || !paste_host_parse(check->pool, name, &host, check->error)
        || host.reached.len == 0)
    {
        return paste_check_refuse(check, "must be a host's name or address");
    }

    return paste_check_made(check, paste_json_string(host.reached));
}

static const paste_type_t domain = { check_domain };


static json_t *
check_keys(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    static const paste_field_t fields[] = {
        { "hash", &digest, PASTE_REQUIRED },
        { "name", &paste_type_text },
        { "created_at", &paste_type_time, PASTE_REQUIRED },
        { 0 },
    };

    return check_objects(check, field, value, fields);
}

static const paste_type_t keys = { check_keys };


static json_t *
check_stats(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    static const paste_field_t fields[] = {
        { "by", &paste_type_choice, PASTE_REQUIRED,
          .choices = "device referrer country" },
        { "day", &paste_type_integer, .max = LAST_DAY },
        { "value", &paste_type_text, .max = 255 },
        { "count", &paste_type_integer, PASTE_REQUIRED, .max = COUNT_MAX },
        { 0 },
    };

    return check_objects(check, field, value, fields);
}

static const paste_type_t stats = { check_stats };


/* Which fields it has depends on the row's kind. */

static json_t *
check_later(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    return json_incref(value);
}

static const paste_type_t details = { check_later };


static const paste_field_t cell_fields[] = {
    { "kind", &paste_type_choice,
      .choices = "link paste account friend follow comment vote takedown"
                 " report domain" },
    { "target", &paste_type_target },
    { "owner", &paste_type_text, .max = ACCOUNT_MAX },
    { "created_at", &paste_type_time },
    { "visits", &paste_type_integer, .max = COUNT_MAX },
    { "state", &paste_type_choice, .choices = "deleted taken_down" },
    { "chosen_by", &paste_type_choice, .choices = "admin user server" },
    { "uses", &paste_type_integer, .max = INT32_MAX },
    { "password_hash", &scrypt },
    { "token_hash", &digest },
    { "stats", &stats, .max = STATS_MAX },
    { "details", &details },
    { "content_base64", &paste_type_base64 },
    { .include = paste_common_fields },
    { .include = paste_link_options },
    { .include = paste_paste_options },
    { 0 },
};


static const paste_field_t account_fields[] = {
    { "name", &paste_type_text, .max = ACCOUNT_MAX },
    { "cookie", &digest },
    { "login", &paste_type_text },
    { "password_hash", &scrypt },
    { "admin", &paste_type_boolean },
    { "suspended", &paste_type_boolean },
    { "created_at", &paste_type_time, PASTE_REQUIRED },
    { "keys", &keys, .max = KEYS_MAX },
    { 0 },
};

static const paste_field_t tie_fields[] = {
    { "from", &paste_type_text, PASTE_REQUIRED, .max = ACCOUNT_MAX },
    { "to", &paste_type_text, PASTE_REQUIRED, .max = ACCOUNT_MAX },
    { 0 },
};

/* The time tells an item from another that has had its slug. */
static const paste_field_t about_item[] = {
    { "slug", &paste_type_slug, PASTE_REQUIRED },
    { "item_created_at", &paste_type_time, PASTE_REQUIRED },
    { 0 },
};

static const paste_field_t comment_fields[] = {
    { .include = about_item },
    { "number", &paste_type_integer, PASTE_REQUIRED, 1, COUNT_MAX },
    { "thread", &paste_type_integer, PASTE_REQUIRED, 1, COUNT_MAX },
    { "parent", &paste_type_integer, 0, 1, COUNT_MAX },
    { "by", &paste_type_text, .max = ACCOUNT_MAX },
    { "text", &paste_type_prose, .max = COMMENT_MAX },
    { "taken_down", &paste_type_boolean },
    { "created_at", &paste_type_time, PASTE_REQUIRED },
    { 0 },
};

static const paste_field_t vote_fields[] = {
    { .include = about_item },
    { "number", &paste_type_integer, PASTE_REQUIRED, 1, COUNT_MAX },
    { "by", &paste_type_text, PASTE_REQUIRED, .max = ACCOUNT_MAX },
    { "value", &paste_type_integer, PASTE_REQUIRED, -1, 1 },
    { 0 },
};

static const paste_field_t takedown_fields[] = {
    { .include = about_item },
    { "reason", &paste_type_prose, .max = REASON_MAX },
    { "domain", &domain },
    { "created_at", &paste_type_time, PASTE_REQUIRED },
    { 0 },
};

static const paste_field_t report_fields[] = {
    { .include = about_item },
    { "reason", &paste_type_prose, PASTE_REQUIRED, .max = REASON_MAX },
    { "by", &paste_type_text, .max = ACCOUNT_MAX },
    { "created_at", &paste_type_time, PASTE_REQUIRED },
    { 0 },
};

static const paste_field_t domain_fields[] = {
    { "domain", &domain, PASTE_REQUIRED },
    { "reason", &paste_type_prose, .max = REASON_MAX },
    { "created_at", &paste_type_time, PASTE_REQUIRED },
    { 0 },
};

static const struct {
    const char          *name;
    const paste_field_t *fields;
} other_kinds[] = {
    { "account", account_fields }, { "friend", tie_fields },
    { "follow", tie_fields },      { "comment", comment_fields },
    { "vote", vote_fields },       { "takedown", takedown_fields },
    { "report", report_fields },   { "domain", domain_fields },
};


static bool
blame(paste_record_t *record, paste_cell_t cell, const char *cause)
{
    record->error.field = paste_headings[cell].name;

    return paste_invalid(&record->error, cause);
}


static bool
keep_number(paste_check_t *check, paste_str_t *cell, int64_t number)
{
    uint64_t bytes = htobe64(number);

    if (number == 0) {
        return true;
    }

    *cell = paste_bytes(paste_alloc(check->pool, sizeof(bytes)), sizeof(bytes));
    if (cell->data == NULL) {
        return paste_no_memory(check->error);
    }

    memcpy(cell->data, &bytes, sizeof(bytes));

    return true;
}


/* Takes value over, and leaves it in the row if the cell points into it. */

static bool
keep(paste_check_t *check, paste_str_t *cell, json_t *value, json_t *row,
     size_t column)
{
    bool kept = true;

    if (json_is_string(value)) {
        *cell = paste_json_bytes(value);
        return json_array_set_new(row, column, value) == 0;
    }

    if (json_array_size(value) || json_is_object(value)) {
        *cell = paste_json_dump(check->pool, value);
        kept = cell->data != NULL || paste_no_memory(check->error);

    } else {
        kept = keep_number(check, cell,
                           json_is_true(value) + json_integer_value(value));
    }

    json_decref(value);

    return kept;
}


static bool
read_cell(layout_t *layout, json_t *row, size_t column, paste_record_t *record)
{
    const paste_field_t *field = layout->fields[column];
    paste_cell_t         cell = layout->cells[column];
    json_t              *value = json_array_get(row, column);

    if (json_is_null(value)
        || (json_is_string(value) && json_string_length(value) == 0))
    {
        return true;
    }

    value = field->type->check(layout->check, field, value);

    if (value == NULL
        || !keep(layout->check, &record->cells[cell], value, row, column))
    {
        record->error.field = paste_headings[cell].name;
        return false;
    }

    return true;
}


static bool
read_details(layout_t *layout, json_t *row, paste_record_t *record)
{
    size_t  kind = 0, column = 0;
    json_t *value;

    while (
        !paste_str_is(record->cells[PASTE_CELL_KIND], other_kinds[kind].name)) {
        kind++;
    }

    while (layout->cells[column] != PASTE_CELL_DETAILS) {
        column++;
    }

    value = check_object(layout->check, other_kinds[kind].fields,
                         json_array_get(row, column));

    record->error.field = paste_headings[PASTE_CELL_DETAILS].name;

    return value != NULL
           && keep(layout->check, &record->cells[PASTE_CELL_DETAILS], value,
                   row, column);
}


static bool
measure(paste_check_t *check, paste_record_t *record)
{
    paste_str_t  *cells = record->cells;
    paste_draft_t draft = { .content = cells[PASTE_CELL_CONTENT] };

    paste_draft_measure(&draft, check->pool);

    cells[PASTE_CELL_CONTENT] = draft.item.content;

    if (draft.content.len > PASTE_INLINE_MAX) {
        record->body[0] = draft.content;
        record->body[1] = paste_bytes(draft.gzip.data, draft.item.gzip_size);
    }

    return keep_number(check, &cells[PASTE_CELL_MEDIA], draft.item.media)
           && keep_number(check, &cells[PASTE_CELL_SIZE],
                          (int64_t) draft.content.len)
           && keep_number(check, &cells[PASTE_CELL_GZIP_SIZE],
                          draft.item.gzip_size);
}


static bool
keep_hosts(paste_check_t *check, paste_record_t *record)
{
    paste_str_t  hosts = paste_arg_str(check->args, "hosts");
    paste_str_t *cell = &record->cells[PASTE_CELL_HOSTS];

    *cell = paste_bytes(paste_alloc(check->pool, hosts.len + 1), hosts.len);
    if (cell->data == NULL) {
        return paste_no_memory(check->error);
    }

    paste_append(cell->data, hosts);

    return true;
}


static unsigned
kind_of(const paste_record_t *record)
{
    paste_str_t kind = record->cells[PASTE_CELL_KIND];

    return kind.len == 0 || paste_str_is(kind, "link") ? LINK
           : paste_str_is(kind, "paste")               ? PASTE
                                                       : OTHER;
}


static bool
read_row(layout_t *layout, json_t *row, paste_record_t *record)
{
    const paste_str_t *cells = record->cells;
    paste_cell_t       cell, substance;
    unsigned           kind;
    size_t             i;

    if (!json_is_array(row) || json_array_size(row) != layout->width) {
        return paste_invalid(&record->error,
                             "a row must have one cell for each column");
    }

    for (i = 0; i < layout->width; i++) {
        if (!read_cell(layout, row, i, record)) {
            return false;
        }
    }

    kind = kind_of(record);

    for (i = 0; i < layout->width; i++) {
        cell = layout->cells[i];

        if (cells[cell].len && !(paste_headings[cell].kinds & kind)) {
            return blame(record, cell, "does not apply to this kind of row");
        }
    }

    if (kind == OTHER) {
        return cells[PASTE_CELL_DETAILS].len
                   ? read_details(layout, row, record)
                   : blame(record, PASTE_CELL_DETAILS, "is required");
    }

    if (cells[PASTE_CELL_SLUG].len == 0) {
        return blame(record, PASTE_CELL_SLUG, "is required");
    }

    substance = kind == LINK ? PASTE_CELL_TARGET : PASTE_CELL_CONTENT;

    if (paste_str_is(cells[PASTE_CELL_STATE], "deleted")) {
        return cells[substance].len == 0
               || blame(record, substance, "does not apply to a deleted item");
    }

    if (cells[substance].len == 0) {
        return blame(record, substance, "is required");
    }

    return kind == LINK ? keep_hosts(layout->check, record)
                        : measure(layout->check, record);
}


/* As the collation "C" sorts; and of equal slugs, the earlier row first. */

static int
by_slug(const void *one, const void *two)
{
    const paste_record_t *a = *(paste_record_t *const *) one;
    const paste_record_t *b = *(paste_record_t *const *) two;
    paste_str_t x = a->cells[PASTE_CELL_SLUG], y = b->cells[PASTE_CELL_SLUG];
    int         order = memcmp(x.data, y.data, x.len < y.len ? x.len : y.len);

    if (order == 0) {
        order = (int) x.len - (int) y.len;
    }

    return order ? order : (a > b) - (a < b);
}


static bool
agree(const paste_record_t *a, const paste_record_t *b, paste_cell_t cell)
{
    return paste_str_equal(a->cells[cell], b->cells[cell]);
}


static void
drop_repeats(paste_records_t *records)
{
    paste_record_t *record, *first = NULL;
    size_t          i, count = records->nitems;

    qsort(records->items, count, sizeof(paste_record_t *), by_slug);

    for (records->nitems = i = 0; i < count; i++) {
        record = records->items[i];

        if (first == NULL || !agree(first, record, PASTE_CELL_SLUG)) {
            first = records->items[records->nitems++] = record;

        } else if (agree(first, record, PASTE_CELL_TARGET)
                   && agree(first, record, PASTE_CELL_CONTENT))
        {
            record->existing = true;

        } else {
            blame(record, PASTE_CELL_SLUG, "is taken by an earlier row");
        }
    }
}


bool
paste_records_read(paste_check_t *check, json_t *columns, json_t *rows,
                   paste_records_t *records)
{
    size_t          i, count = json_array_size(rows);
    paste_check_t   each = { check->pool, check->policy, .form = true };
    layout_t        layout = { &each, json_array_size(columns) };
    paste_record_t *record;
    paste_str_t     name;

    for (i = 0; i < layout.width; i++) {
        name = paste_json_bytes(json_array_get(columns, i));

        layout.cells[i] = paste_cell_named(name);
        layout.fields[i] = paste_field_find(cell_fields, name);
    }

    *records = (paste_records_t){
        .records = paste_alloc(check->pool, (count + 1) * sizeof(*record)),
        .count = count,
        .items = paste_alloc(check->pool, (count + 1) * sizeof(record)),
        .others = paste_alloc(check->pool, (count + 1) * sizeof(record)),
    };

    if (records->records == NULL || records->items == NULL
        || records->others == NULL || (each.args = json_object()) == NULL)
    {
        return paste_no_memory(check->error);
    }

    for (i = 0; i < count; i++) {
        record = memset(&records->records[i], 0, sizeof(*record));

        each.error = &record->error;
        json_object_del(each.args, "hosts");

        if (!read_row(&layout, json_array_get(rows, i), record)) {
            continue;
        }

        record->error = (paste_error_t){ 0 };

        if (kind_of(record) == OTHER) {
            records->others[records->nothers++] = record;

        } else {
            records->items[records->nitems++] = record;
        }
    }

    json_decref(each.args);
    drop_repeats(records);

    return true;
}
