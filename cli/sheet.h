/*
 * CSV, as spreadsheets and databases write it.  One file is read at a time.
 */

#ifndef CLI_SHEET_H
#define CLI_SHEET_H


#include "support.h"


#define SHEET_MAX_CELLS 256


/* All that it points to is in scratch. */
typedef struct {
    size_t       line; /* where it starts, from 1 */
    paste_str_t *cells;
    size_t       count;
    size_t       bytes;
    const char  *fault; /* why it could not be split */
} row_t;


/* encoding is NULL for UTF-8, or for what a byte order mark says. */
void sheet_open(const char *path, const char *encoding);

/* Whether path names the file that is being read. */
bool sheet_is(const char *path);

/* Lets lines be long enough to hold a paste. */
void sheet_allow_pastes(void);

/*
 * Splits the next line at separator, which is kept for the rest of the file,
 * without moving on.  Both are false at the end.
 */
bool sheet_peek(row_t *row, char separator);
bool sheet_skip(void);

/* The next row that is not blank; false at the end. */
bool sheet_read(row_t *row);

/* How much has been read, from 0 to 1; negative if that cannot be known. */
double sheet_share(void);


/*
 * Writes a cell so that no spreadsheet runs it: an apostrophe goes before what
 * could start a formula.  sheet_unguard() takes those out again, in place.
 */
void sheet_write(FILE *out, paste_str_t cell, char after);
void sheet_unguard(paste_str_t *cell);


#endif
