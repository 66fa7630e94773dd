/*
 * What a file's columns mean, and its rows as the server takes them.
 */

#ifndef CLI_LAYOUT_H
#define CLI_LAYOUT_H


#include "sheet.h"


/* A row of Bitly's may have several short links. */
#define LAYOUT_MAX_SLUGS 16


typedef struct {
    json_t *rows[LAYOUT_MAX_SLUGS]; /* none if the row is not wanted */
    size_t  count;
    bool    item; /* a link or a paste */
} translation_t;


/*
 * Reads the open sheet up to its header, or takes the comma-separated names for
 * one.  domain, unless NULL, is the only one whose links are wanted.
 */
void layout_find(const char *path, const char *names, const char *domain);

/* The names for the translated rows, as a new array. */
json_t *layout_columns(void);

/* The file's own header; it lasts for good. */
const row_t *layout_header(void);

/* How many of its columns are those that a rejects file puts first. */
size_t layout_notes(void);

/* Gives NULL, or why the row cannot be sent. */
const char *layout_translate(row_t *row, translation_t *translation);


#endif
