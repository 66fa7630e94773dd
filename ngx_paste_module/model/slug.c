/*
 * A slug is letters of any script with their marks, digits, "-" and "_", in
 * NFC.  Ids are slugs too.
 */

#include <stdlib.h>
#include <unicase.h>
#include <unictype.h>
#include <uninorm.h>
#include <unistr.h>

#include "model/slug.h"


/* A letter can be typed decomposed, as up to four code points. */
#define TYPED_MAX ((size_t) 4 * PASTE_SLUG_MAX_BYTES)

#define LETTERS (UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_Nd)


static size_t
ascii_span(paste_str_t s)
{
    size_t i = 0;

    while (i < s.len && paste_is_alnum_or(s.data[i], "-_")) {
        i++;
    }

    return i;
}


/* How much of s could be a slug, looking no further than any could reach. */
static size_t
span(paste_str_t s)
{
    int      len;
    size_t   i;
    ucs4_t   c;
    uint32_t allowed;

    for (i = ascii_span(s); i < s.len && s.data[i] >= 0x80 && i <= TYPED_MAX;
         i += ascii_span(paste_str_skip(s, i)))
    {
        len = u8_mbtoucr(&c, s.data + i, s.len - i);
        allowed = i ? LETTERS | UC_CATEGORY_MASK_M : LETTERS;

        /* Some letters and marks are invisible. */
        if (len < 0 || !uc_is_general_category_withtable(c, allowed)
            || uc_is_property_default_ignorable_code_point(c))
        {
            break;
        }

        i += len;
    }

    return i;
}


/* Moves a string that libunistring has allocated, or failed to, into pool. */
static bool
adopt(const paste_pool_t *pool, uint8_t *data, size_t len, paste_str_t *s)
{
    s->len = len;
    s->data = data ? paste_alloc(pool, len) : NULL;

    if (s->data != NULL) {
        memcpy(s->data, data, len);
    }

    free(data);

    return s->data != NULL;
}


bool
paste_slug_check(paste_str_t slug, paste_error_t *error)
{
    bool     same;
    size_t   len;
    uint8_t *normal;

    if (slug.len == 0) {
        return paste_invalid(error, "is empty");
    }

    if (slug.len <= PASTE_SLUG_MAX_BYTES && span(slug) != slug.len) {
        return paste_invalid(error,
                             "may hold only letters, digits, \"-\" and \"_\"");
    }

    if (slug.len > PASTE_SLUG_MAX_BYTES
        || u8_mbsnlen(slug.data, slug.len) > PASTE_SLUG_MAX_LETTERS)
    {
        return paste_invalid(error, "is longer than 64 characters");
    }

    if (paste_str_is_ascii(slug)) {
        return true;
    }

    normal = u8_normalize(UNINORM_NFC, slug.data, slug.len, NULL, &len);
    if (normal == NULL) {
        return paste_no_memory(error);
    }

    same = paste_str_equal(slug, paste_bytes(normal, len));
    free(normal);

    return same
           || paste_invalid(error, "is not in Unicode's composed form, NFC");
}


bool
paste_slug_split(const paste_pool_t *pool, paste_str_t path, paste_str_t *id,
                 paste_str_t *rest)
{
    size_t   len;
    uint8_t *normal;

    len = span(path);

    *id = paste_bytes(path.data, len);
    *rest = paste_str_skip(path, len);

    if (paste_str_is_ascii(*id)) {
        return len != 0 && len <= PASTE_SLUG_MAX_LETTERS;
    }

    if (len > TYPED_MAX) {
        return false;
    }

    normal = u8_normalize(UNINORM_NFC, id->data, id->len, NULL, &len);

    return adopt(pool, normal, len, id)
           && u8_mbsnlen(id->data, id->len) <= PASTE_SLUG_MAX_LETTERS;
}


bool
paste_slug_is_punctuation(paste_str_t rest)
{
    int    len;
    ucs4_t c;

    while (rest.len) {
        len = u8_mbtoucr(&c, rest.data, rest.len);

        if (len < 0
            || !(c < 0x80 ? paste_is_one_of(c, "./),;:!?]}>'\"*`")
                          : uc_is_general_category(c, UC_PUNCTUATION)))
        {
            return false;
        }

        rest = paste_str_skip(rest, len);
    }

    return true;
}


bool
paste_slug_lower(const paste_pool_t *pool, paste_str_t slug, paste_str_t *lower)
{
    size_t   i, len;
    uint8_t *data;

    if (paste_str_is_ascii(slug)) {
        *lower = paste_bytes(paste_alloc(pool, slug.len), slug.len);
        if (lower->data == NULL) {
            return false;
        }

        for (i = 0; i < slug.len; i++) {
            lower->data[i] = paste_lower(slug.data[i]);
        }

    } else {
        len = 0;
        data = u8_tolower(slug.data, slug.len, NULL, UNINORM_NFC, NULL, &len);

        if (!adopt(pool, data, len, lower)) {
            return false;
        }
    }

    return !paste_str_equal(slug, *lower);
}
