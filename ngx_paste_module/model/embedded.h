/*
 * Files that the build puts into the module, so that it is the whole install.
 */

#ifndef PASTE_EMBEDDED_H
#define PASTE_EMBEDDED_H


#include "model/str.h"


/* Tables are sorted by name, and end with a NULL one. */
typedef struct {
    const char *name;
    paste_str_t content; /* followed by a NUL */
} paste_file_t;


/* "001_items.sql", ..., then "functions/items.sql", ... */
extern const paste_file_t paste_sql_files[];

/* By their paths below web/. */
extern const paste_file_t paste_web_files[];


#endif
