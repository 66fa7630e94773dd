/*
 * Telling what a paste is, naming it, and compressing it.
 */

#include <libdeflate.h>

#include "expect.h"
#include "model/media.h"


static paste_str_t
noise(size_t len)
{
    uint32_t    x = len;
    paste_str_t s = { len, paste_alloc(&pool, len) };

    while (len--) {
        x = x * 1664525 + 1013904223;
        s.data[len] = x >> 24;
    }

    return s;
}


static void
the_bytes_decide(void **state)
{
    const struct {
        paste_str_t   content;
        paste_media_t media;
    } cases[] = {
        { paste_str("a\0b"), PASTE_MEDIA_TEXT },
        { paste_str("<svg onload=\"x\"/>"), PASTE_MEDIA_TEXT },
        { paste_str("GIF89a is a format"), PASTE_MEDIA_TEXT },
        { paste_cstr(repeated("\033[1m\t\r\n", 99)), PASTE_MEDIA_TEXT },
        { paste_str("caf\xe9"), PASTE_MEDIA_LOOSE },
        { paste_str("\x89PNG\r\n\x1a\n"), PASTE_MEDIA_PNG },
        { paste_str("\xff\xd8\xff\xe0"), PASTE_MEDIA_JPEG },
        { paste_str("GIF89a\1\0\1\0"), PASTE_MEDIA_GIF },
        { paste_str("RIFF\4\0\0\0WEBP"), PASTE_MEDIA_WEBP },
        { paste_str("%PDF-1.7\n%\xe2\xe3"), PASTE_MEDIA_BINARY },
        { paste_str("\0\0\0\0\0\0\0\0"), PASTE_MEDIA_BINARY },
        { noise(300), PASTE_MEDIA_BINARY },
        { noise(30000), PASTE_MEDIA_BINARY },
    };

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_int_equal(paste_media_sniff(cases[i].content), cases[i].media);
    }
}


static void
a_file_name_cannot_leave_its_header(void **state)
{
    assert_str(paste_media_disposition(&pool, false, paste_str("")), "inline");
    assert_str(paste_media_disposition(&pool, true, paste_str("a.txt")),
               "attachment; filename=\"a.txt\"");
    assert_str(paste_media_disposition(&pool, false, paste_str("\"\né")),
               "inline; filename=\"____\"; filename*=UTF-8''%22%0A%C3%A9");
}


static void
gzip_is_made_only_where_it_pays(void **state)
{
    char                            back[1001] = "";
    const char                     *text = repeated("0123456789", 100);
    paste_str_t                     gzip;
    struct libdeflate_decompressor *inflater;

    assert_false(paste_media_gzip(&pool, paste_str("short"), &gzip));
    assert_false(paste_media_gzip(&pool, noise(5000), &gzip));
    assert_true(paste_media_gzip(&pool, paste_cstr(text), &gzip));

    inflater = libdeflate_alloc_decompressor();
    libdeflate_gzip_decompress(inflater, gzip.data, gzip.len, back, 1000, NULL);
    libdeflate_free_decompressor(inflater);

    assert_string_equal(back, text);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_decide),
        cmocka_unit_test(a_file_name_cannot_leave_its_header),
        cmocka_unit_test(gzip_is_made_only_where_it_pays),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
