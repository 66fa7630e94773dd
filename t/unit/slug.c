/*
 * Slugs, and the paths of reads.
 */

#include "expect.h"
#include "model/slug.h"


static void
letters_of_any_script_make_a_slug(void **state)
{
    const char *cases[] = {
        "k",      "My-Doc_2",        "나무",           "हिन्दी",
        "straße", repeated("a", 64), repeated("𐐷", 64)
    };

    paste_error_t error;

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_true(paste_slug_check(paste_cstr(cases[i]), &error));
    }
}


static void
anything_else_is_refused_with_its_cause(void **state)
{
    const char *cases[][2] = {
        { "", "empty" },
        { "a?b", "only letters" },
        { "a b", "only letters" },
        { "😀", "only letters" },
        { "caf\xe9", "only letters" },
        { "a\u3164", "only letters" },
        { "\u0301a", "only letters" },
        { "e\u0301", "NFC" },
        { repeated("a", 65), "64" },
        { repeated("나", 999), "64" },
    };

    paste_error_t error;

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_false(paste_slug_check(paste_cstr(cases[i][0]), &error));
        assert_mentions(error.cause, cases[i][1]);
    }
}


static void
a_path_splits_after_its_id(void **state)
{
    static const char *const cases[][3] = {
        { "k", "k", "" },
        { "k.py", "k", ".py" },
        { "a-b_+", "a-b_", "+" },
        { "나무。", "나무", "。" },
        { "cafe\u0301s/x", "cafés", "/x" },
        { "k\xff", "k", "\xff" },
    };

    paste_str_t id, rest;

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_true(
            paste_slug_split(&pool, paste_cstr(cases[i][0]), &id, &rest));
        assert_str(id, cases[i][1]);
        assert_str(rest, cases[i][2]);
    }

    assert_false(paste_slug_split(&pool, paste_str(".k"), &id, &rest));
    assert_false(
        paste_slug_split(&pool, paste_cstr(repeated("a", 65)), &id, &rest));
    assert_false(
        paste_slug_split(&pool, paste_cstr(repeated("é", 900)), &id, &rest));
}


static void
punctuation_is_what_a_sentence_leaves(void **state)
{
    assert_true(paste_slug_is_punctuation(paste_str("/).”。")));
    assert_false(paste_slug_is_punctuation(paste_str("+")));
    assert_false(paste_slug_is_punctuation(paste_str(".py")));
}


static void
lower_case_is_tried_only_where_it_differs(void **state)
{
    paste_str_t lower;

    assert_true(paste_slug_lower(&pool, paste_str("MyDoc"), &lower));
    assert_str(lower, "mydoc");
    assert_true(paste_slug_lower(&pool, paste_str("ÜBER"), &lower));
    assert_str(lower, "über");
    assert_false(paste_slug_lower(&pool, paste_str("doc-1"), &lower));
    assert_false(paste_slug_lower(&pool, paste_str("나무"), &lower));
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(letters_of_any_script_make_a_slug),
        cmocka_unit_test(anything_else_is_refused_with_its_cause),
        cmocka_unit_test(a_path_splits_after_its_id),
        cmocka_unit_test(punctuation_is_what_a_sentence_leaves),
        cmocka_unit_test(lower_case_is_tried_only_where_it_differs),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
