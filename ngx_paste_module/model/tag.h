/*
 * The tag by which a shared cache is told to forget an item.
 */

#ifndef PASTE_TAG_H
#define PASTE_TAG_H


#include "model/str.h"


#define PASTE_TAG_LEN (sizeof("paste-0123456789abcdef") - 1)


/* "paste-" and 16 hex digits; its data is NULL when memory runs out. */
paste_str_t paste_cache_tag(const paste_pool_t *pool, paste_str_t key);


#endif
