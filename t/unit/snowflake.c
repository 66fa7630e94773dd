/*
 * Snowflakes never repeat, and their ids hide their order.
 */

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "model/snowflake.h"

#include <cmocka.h>


#define NOW   1800000000000LL
#define COUNT 20000


static void
grows_whatever_the_clock_says(void **state)
{
    int                     i;
    uint64_t                last = 0, next;
    paste_snowflake_clock_t clock = 0;

    static const int64_t times[] = { NOW, NOW + 1, NOW - 3600000, 0, NOW + 2 };

    /* More than a millisecond's counter holds, at each of the times. */

    for (i = 0; i < COUNT * (int) paste_countof(times); i++) {
        next = paste_snowflake_next(&clock, 7, times[i / COUNT]);
        assert_true(next > last);
        last = next;
    }
}


static void
follows_the_time_after_a_restart(void **state)
{
    paste_snowflake_clock_t before = 0, after = 0;

    assert_true(paste_snowflake_next(&before, PASTE_SNOWFLAKE_NODE_MAX, NOW)
                < paste_snowflake_next(&after, 0, NOW + 1));
}


static int
compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, PASTE_SNOWFLAKE_LEN);
}


static void
ids_of_two_nodes_differ_and_are_unordered(void **state)
{
    int                     i, rises = 0;
    paste_snowflake_clock_t clocks[2] = { 0, 0 };
    paste_minter_t         *minter;

    static unsigned char ids[COUNT][PASTE_SNOWFLAKE_LEN];

    minter = paste_minter_create((unsigned char[PASTE_HASH_LEN]){ 1 });

    for (i = 0; i < COUNT; i++) {
        assert_true(paste_snowflake_id(
            minter, paste_snowflake_next(&clocks[i % 2], i % 2, NOW), ids[i],
            PASTE_SNOWFLAKE_LEN));

        rises += i > 0 && compare_ids(ids[i], ids[i - 1]) > 0;
    }

    assert_in_range(rises, COUNT * 48 / 100, COUNT * 52 / 100);

    qsort(ids, COUNT, PASTE_SNOWFLAKE_LEN, compare_ids);

    for (i = 1; i < COUNT; i++) {
        assert_memory_not_equal(ids[i], ids[i - 1], PASTE_SNOWFLAKE_LEN);
    }

    paste_minter_free(minter);
}


/* Worked out apart from this code.  Another spelling could meet stored ids. */

static void
spelling_is_fixed(void **state)
{
    unsigned char   id[PASTE_ID_MAX + 1] = { 0 };
    paste_minter_t *minter;

    minter = paste_minter_create((unsigned char[PASTE_HASH_LEN]){ 1 });

    assert_true(
        paste_snowflake_id(minter, 0x0123456789abcdef, id, PASTE_ID_MAX));
    assert_string_equal(id, "tkDwt7JPCULNScGAxQkHWH");

    paste_minter_free(minter);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grows_whatever_the_clock_says),
        cmocka_unit_test(follows_the_time_after_a_restart),
        cmocka_unit_test(ids_of_two_nodes_differ_and_are_unordered),
        cmocka_unit_test(spelling_is_fixed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
