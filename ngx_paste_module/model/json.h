/*
 * JSON text in a pool.
 */

#ifndef PASTE_JSON_H
#define PASTE_JSON_H


#include <jansson.h>

#include "model/str.h"


/* Compact, with a spare byte after it.  data is NULL if it cannot be made. */
paste_str_t paste_json_dump(const paste_pool_t *pool, const json_t *value);


#endif
