/*
 * Any bytes as a paste, and as its name.
 */

#include <unistr.h>

#include "fuzz.h"
#include "model/media.h"


static void
fuzz(paste_str_t input)
{
    bool          utf8;
    paste_str_t   header;
    paste_media_t media;

    utf8 = u8_check(input.data, input.len) == NULL;
    assert(paste_str_is_utf8(input) == utf8);

    media = paste_media_sniff(input);
    assert(media != (utf8 ? PASTE_MEDIA_LOOSE : PASTE_MEDIA_TEXT));

    header = paste_media_disposition(&pool, true, input);
    assert(paste_str_is_word(header, "-._~+%*'\";= "));
}
