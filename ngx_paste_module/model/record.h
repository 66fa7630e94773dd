/*
 * The rows of an import: links and pastes, whose particulars are columns, and
 * the rarer kinds, which have theirs as an object in the column "details".
 */

#ifndef PASTE_RECORD_H
#define PASTE_RECORD_H


#include "model/field.h"


#define PASTE_RECORDS_MAX 5000


/* In the order of an export, and of the arguments of paste.import_items. */
typedef enum {
    PASTE_CELL_KIND,
    PASTE_CELL_SLUG,
    PASTE_CELL_TARGET,
    PASTE_CELL_TITLE,
    PASTE_CELL_TAGS,
    PASTE_CELL_OWNER,
    PASTE_CELL_CREATED_AT,
    PASTE_CELL_EXPIRES_AT,
    PASTE_CELL_STARTS_AT,
    PASTE_CELL_VISITS,
    PASTE_CELL_STATE,
    PASTE_CELL_CHOSEN_BY,
    PASTE_CELL_MAX_VISITS,
    PASTE_CELL_USES,
    PASTE_CELL_REDIRECT,
    PASTE_CELL_FORWARD_QUERY,
    PASTE_CELL_FORWARD_PATH,
    PASTE_CELL_RULES,
    PASTE_CELL_VISIBILITY,
    PASTE_CELL_FILENAME,
    PASTE_CELL_LANGUAGE,
    PASTE_CELL_BURN,
    PASTE_CELL_ENCRYPTED,
    PASTE_CELL_PASSWORD_HASH,
    PASTE_CELL_TOKEN_HASH,
    PASTE_CELL_STATS,
    PASTE_CELL_DETAILS,
    PASTE_CELL_CONTENT,

    /* The rest are worked out, never sent. */
    PASTE_CELL_HOSTS,
    PASTE_CELL_MEDIA,
    PASTE_CELL_SIZE,
    PASTE_CELL_BODY,
    PASTE_CELL_GZIP_SIZE,
    PASTE_CELLS
} paste_cell_t;

#define PASTE_SENT_CELLS PASTE_CELL_HOSTS


typedef enum {
    PASTE_SHAPE_TEXT,
    PASTE_SHAPE_JSON, /* sent as an array or an object, and kept as text */
    PASTE_SHAPE_BYTES,
    PASTE_SHAPE_NUMBER /* kept as 8 bytes, big-endian; so are times and flags */
} paste_shape_t;


typedef struct {
    const char   *name;
    paste_shape_t shape;
    unsigned      kinds;
} paste_heading_t;


typedef struct {
    paste_str_t   cells[PASTE_CELLS]; /* empty for none, zero and false */
    paste_str_t   body[2];            /* a large paste, and its gzip */
    paste_error_t error;
    bool          existing;
} paste_record_t;


typedef struct {
    paste_record_t *records; /* one for each row */
    size_t          count;

    /* Those without fault: links and pastes sorted by slug, each slug once. */
    paste_record_t **items;
    size_t           nitems;
    paste_record_t **others;
    size_t           nothers;
} paste_records_t;


extern const paste_heading_t paste_headings[PASTE_CELLS];

/* An array of the names of cells; an array of arrays. */
extern const paste_type_t paste_type_headings;
extern const paste_type_t paste_type_rows;


/* PASTE_CELLS if no cell that can be sent has this name. */
paste_cell_t paste_cell_named(paste_str_t name);

/*
 * Checks rows under columns, as those two types gave them.  A bad row fails
 * only its own record.  Records point into rows, which this changes.  False
 * when memory runs out.
 */
bool paste_records_read(paste_check_t *check, json_t *columns, json_t *rows,
                        paste_records_t *records);


#endif
