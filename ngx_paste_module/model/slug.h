/*
 * Custom slugs, and the ids that visitors type.
 */

#ifndef PASTE_SLUG_H
#define PASTE_SLUG_H


#include "model/str.h"


#define PASTE_SLUG_MAX_LETTERS 64
#define PASTE_SLUG_MAX_BYTES   (4 * PASTE_SLUG_MAX_LETTERS)


/* A slug is refused with its cause, never altered. */
bool paste_slug_check(paste_str_t slug, paste_error_t *error);

/*
 * Splits the decoded path of a read into the longest prefix that could be an
 * id or a slug, in NFC, and the rest: "k.py" gives "k" and ".py".  False when
 * there is no such prefix or it is too long.  ASCII needs no allocation.
 */
bool paste_slug_split(const paste_pool_t *pool, paste_str_t path,
                      paste_str_t *id, paste_str_t *rest);

/* Whether rest is only what a sentence leaves after a link: ".", ")", "/". */
bool paste_slug_is_punctuation(paste_str_t rest);

/* False when slug is in lower case already. */
bool paste_slug_lower(const paste_pool_t *pool, paste_str_t slug,
                      paste_str_t *lower);


#endif
