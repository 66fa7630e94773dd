/*
 * Every slug that can be made can be read.
 */

#include "fuzz.h"
#include "model/slug.h"


static void
fuzz(paste_str_t input)
{
    bool          valid;
    paste_str_t   id, rest, lower;
    paste_error_t error;

    valid = paste_slug_check(input, &error);

    if (!paste_slug_split(&pool, input, &id, &rest)) {
        assert(!valid);
        return;
    }

    assert(!valid || (paste_str_equal(id, input) && rest.len == 0));
    assert(id.len <= PASTE_SLUG_MAX_BYTES && paste_str_is_text(id));
    assert(!paste_slug_lower(&pool, id, &lower) || paste_str_is_text(lower));

    (void) paste_slug_is_punctuation(rest);
}
