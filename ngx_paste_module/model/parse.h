/*
 * Parsing the JSON that users send.
 */

#ifndef PASTE_PARSE_H
#define PASTE_PARSE_H


#include <jansson.h>

#include "model/str.h"


/* A parsed value takes fifty times the memory of its text. */
#define PASTE_JSON_MAX_VALUES 250000


/*
 * A new object or array, whose strings may hold NUL; or NULL with an error that
 * gives the place but quotes nothing.  Duplicate keys are refused.
 */
json_t *paste_json_parse(const paste_pool_t *pool, paste_str_t text,
                         paste_error_t *error);


#endif
