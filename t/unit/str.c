/*
 * Strings.
 */

#include "expect.h"


static void
utf8_is_judged_alike_at_every_offset(void **state)
{
    static const struct {
        const char *bytes;
        bool        valid;
    } cases[] = {
        { "é", true },
        { "나", true },
        { "😀😀", true },
        { "\xe9", false },
        { "\xc0\x80", false },
        { "\xed\xa0\x80", false },
        { "\xf4\x90\x80\x80", false },
        { "\xf0\x9f\x98", false },
        { "é\x80", false },
    };

    const char *text;

    for (size_t i = 0; i < paste_countof(cases); i++) {
        for (size_t before = 0; before < 70; before++) {
            for (size_t after = 0; after <= 40; after += 40) {
                text = paste_format(&pool, "%s%s%s", repeated("a", before),
                                    cases[i].bytes, repeated("b", after));

                assert_int_equal(paste_str_is_text(paste_cstr(text)),
                                 cases[i].valid);
            }
        }
    }
}


static void
nul_is_utf8_but_not_text(void **state)
{
    assert_true(paste_str_is_utf8(paste_str("a\0b")));
    assert_false(paste_str_is_text(paste_str("a\0b")));
    assert_true(paste_str_is_text(paste_bytes(NULL, 0)));
}


static void
splitting_uses_up_the_string(void **state)
{
    paste_str_t rest = paste_str("a,,b");

    assert_str(paste_str_split(&rest, ','), "a");
    assert_str(paste_str_split(&rest, ','), "");
    assert_str(paste_str_split(&rest, ','), "b");
    assert_int_equal(rest.len, 0);
}


static void
a_stray_percent_sign_is_kept(void **state)
{
    unsigned char out[16], *end;

    end = paste_percent_decode(out, paste_str("%41+%zz%4"), true);

    assert_str(paste_bytes(out, end - out), "A %zz%4");
}


static void
a_huge_number_does_not_wrap(void **state)
{
    int64_t n;

    assert_true(paste_str_number(paste_str("18446744073709551617"), &n));
    assert_int_equal(n, INT64_MAX);
    assert_false(paste_str_number(paste_str(""), &n));
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(utf8_is_judged_alike_at_every_offset),
        cmocka_unit_test(nul_is_utf8_but_not_text),
        cmocka_unit_test(splitting_uses_up_the_string),
        cmocka_unit_test(a_stray_percent_sign_is_kept),
        cmocka_unit_test(a_huge_number_does_not_wrap),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
