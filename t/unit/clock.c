/*
 * Durations and times.
 */

#include "expect.h"
#include "model/clock.h"


static void
durations_are_read(void **state)
{
    static const struct {
        const char *text;
        int64_t     seconds;
    } cases[] = {
        { "600", 600 },     { "30s", 30 },
        { "10m", 600 },     { "1h", 3600 },
        { "2d", 172800 },   { "1w", 604800 },
        { "1mo", 2592000 }, { "1000y", 31536000000 },
    };

    int64_t       ms;
    paste_error_t error;

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_true(
            paste_duration_parse(paste_cstr(cases[i].text), &ms, &error));
        assert_int_equal(ms, cases[i].seconds * 1000);
    }

    assert_true(paste_duration_parse(paste_str("never"), &ms, &error));
    assert_int_equal(ms, PASTE_NEVER);
}


static void
bad_durations_are_refused(void **state)
{
    static const char *const cases[] = {
        "",     "0", "0d",    "-1",    "1M",
        "1.5h", "h", "1h30m", "1001y", "99999999999999999999"
    };

    int64_t       ms;
    paste_error_t error;

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_false(paste_duration_parse(paste_cstr(cases[i]), &ms, &error));
        assert_int_equal(error.status, 400);
    }
}


static void
times_come_back_in_utc(void **state)
{
    static const char *const cases[][2] = {
        { "2030-01-31T12:00:00Z", "2030-01-31T12:00:00Z" },
        { "2028-02-29t23:30:00-01:30", "2028-03-01T01:00:00Z" },
        { "2030-01-01 00:00:00.5+02:00", "2029-12-31T22:00:00.500Z" },
        { "2030-01-01T00:00:00.012999999z", "2030-01-01T00:00:00.012Z" },
        { "2016-12-31T23:59:60Z", "2017-01-01T00:00:00Z" },
        { "9999-12-31T23:59:59.999Z", "9999-12-31T23:59:59.999Z" },
    };

    int64_t       ms;
    paste_error_t error;
    unsigned char buf[PASTE_TIME_LEN];

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_true(paste_time_parse(paste_cstr(cases[i][0]), &ms, &error));
        assert_str(paste_time_format(buf, ms), cases[i][1]);
    }

    assert_str(paste_time_format(buf, 1000000000000), "2001-09-09T01:46:40Z");
}


static void
bad_times_are_refused(void **state)
{
    static const char *const cases[] = {
        "",
        "2030-01-31",
        "2030-01-31T12:00:00",
        "2030-02-29T00:00:00Z",
        "2030-00-10T00:00:00Z",
        "2030-01-00T00:00:00Z",
        "2030-01-31T24:00:00Z",
        "2030-01-31T12:00:00.Z",
        "2030-01-31T12:00:00Zx",
        "1969-12-31T23:59:59Z",
        "9999-12-31T23:59:59-01:00",
    };

    int64_t       ms;
    paste_error_t error;

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_false(paste_time_parse(paste_cstr(cases[i]), &ms, &error));
    }
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_are_read),
        cmocka_unit_test(bad_durations_are_refused),
        cmocka_unit_test(times_come_back_in_utc),
        cmocka_unit_test(bad_times_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
