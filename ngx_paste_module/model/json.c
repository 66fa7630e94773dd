/*
 * JSON text in a pool.
 */

#include <stdlib.h>

#include "model/json.h"


paste_str_t
paste_json_dump(const paste_pool_t *pool, const json_t *value)
{
    char  *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    size_t len = text ? strlen(text) : 0;
    void  *copy = text ? paste_alloc(pool, len + 1) : NULL;

    if (copy != NULL) {
        memcpy(copy, text, len + 1);
    }

    free(text);

    return paste_bytes(copy, copy ? len : 0);
}
