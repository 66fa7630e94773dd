/*
 * Link targets and their hosts.
 */

#include "expect.h"
#include "model/target.h"


static paste_error_t  error;
static paste_target_t target;


static bool
check(const char *input)
{
    return paste_target_check(&pool, paste_cstr(input),
                              paste_str("http https mailto app"), &target,
                              &error);
}


static void
a_target_is_kept_as_it_is(void **state)
{
    static const char *const cases[] = {
        "HTTP://User:p@ss@Example.COM:80",
        "https://a.example/../%zz/%2e?a[0]={|}#^#",
        "http://[::1]:8080/",
        "http://0x7f.1/",
        "mailto:a@example.com?body=x%0D%0Ay",
        "app:///open",
    };

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_true(check(cases[i]));
        assert_str(target.url, cases[i]);
    }
}


static void
only_what_a_header_cannot_hold_is_changed(void **state)
{
    static const char *const cases[][2] = {
        { " \thttps://a.example/a b\r\n", "https://a.example/a%20b" },
        { "https://ü@faß.example:1/é?é#é",
          "https://%C3%BC@xn--fa-hia.example:1/%C3%A9?%C3%A9#%C3%A9" },
        { "https://☃.example", "https://xn--n3h.example" },
        { "https://a_b.bücher.example/", "https://a_b.xn--bcher-kva.example/" },
        { "example.com/a?u=http://b", "https://example.com/a?u=http://b" },
        { "localhost:8080/a", "https://localhost:8080/a" },
        { "mailto:é@example.com", "mailto:%C3%A9@example.com" },
    };

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_true(check(cases[i][0]));
        assert_str(target.url, cases[i][1]);
    }
}


static void
the_host_is_the_one_a_browser_reaches(void **state)
{
    static const char *const cases[][2] = {
        { "https://EXAMPLE.com./", "example.com" },
        { "https://a.example@b.example/", "b.example" },
        { "https://a.example\\@b.example/", "a.example" },
        { "https://a.example#@b.example/", "a.example" },
        { "https://%61.example/", "a.example" },
        { "https://ａ。example/", "a.example" },
        { "http://3221225985/", "192.0.2.1" },
        { "http://0300.0.0X201/", "192.0.2.1" },
        { "http://[::ffff:c000:201]/", "192.0.2.1" },
        { "http://[2001:DB8:0::01]/", "[2001:db8::1]" },
        { "mailto:a@example.com", "" },
    };

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_true(check(cases[i][0]));
        assert_str(target.host, cases[i][1]);
    }
}


static void
a_refusal_gives_its_cause(void **state)
{
    const char *cases[][2] = {
        { " ", "empty" },
        { "https://a.example/\r\nX: y", "control" },
        { "https://a.example/\xc2\x85", "control" },
        { "https://a.example/\xe9", "UTF-8" },
        { "javascript:1/alert(1)", "\"javascript\"" },
        { "tel:12345", "\"tel\"" },
        { "https://", "no host" },
        { "https:a.example", "no host" },
        { "https:///a.example", "no host" },
        { "/a", "no host" },
        { "hello", "no host" },
        { "a@example.com", "no host" },
        { "https://a b/", "no host may" },
        { "https://a.example:65536/", "port" },
        { "https://1.2.3.256/", "IPv4" },
        { "https://[::1/", "IPv6" },
        { "https://[", "IPv6" },
        { "mailto:", "nothing but" },
        { paste_format(&pool, "https://%s/", repeated("a", 254)), "253" },
        { paste_format(&pool, "https://a.example/%s", repeated("a", 16367)),
          "16 KB" },
        { paste_format(&pool, "https://a.example/%s", repeated("é", 3000)),
          "16 KB" },
    };

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_false(check(cases[i][0]));
        assert_int_equal(error.status, 400);
        assert_mentions(error.cause, cases[i][1]);
    }

    assert_true(check(
        paste_format(&pool, "https://a.example/%s", repeated("a", 16366))));
}


static void
want_of_memory_is_an_error_at_every_step(void **state)
{
    for (size_t n = 0; allowance = n, !check("bücher.example/é"); n++) {
        assert_int_equal(error.status, 500);
    }

    allowance = SIZE_MAX;
    assert_str(target.url, "https://xn--bcher-kva.example/%C3%A9");
}


static void
schemes_that_run_code_are_never_safe(void **state)
{
    assert_true(paste_target_scheme_is_safe(paste_str("web+app")));
    assert_false(paste_target_scheme_is_safe(paste_str("JavaScript")));
    assert_false(paste_target_scheme_is_safe(paste_str("data")));
    assert_false(paste_target_scheme_is_safe(paste_str("http:")));
}


static void
every_spelling_of_our_address_is_under_it(void **state)
{
    static const char *const ours[] = {
        "https://sho.rt/s/k",          "http://SHO.RT.:80/s/k/?a#b",
        "https://u@sho.rt:443//s/%6b", "https://sho.rt/x/%2e%2e/s/./k",
        "https://sho.rt\\s\\k",        "https://sho.rt/../s/k",
    };
    static const char *const others[] = {
        "https://sho.rt/sk",
        "https://sho.rt:8443/s/k",
        "https://sho.rt/s/../k",
        "https://sho.rt.example/s/k",
        "ftp://sho.rt/s/k",
        "https://sho.rt/?/s/k",
        "k",
    };

    paste_str_t rest, base = POLICY.base_url;

    for (size_t i = 0; i < paste_countof(ours); i++) {
        assert_true(
            paste_target_is_under(&pool, paste_cstr(ours[i]), base, &rest));
        assert_str(rest, "k");
    }

    for (size_t i = 0; i < paste_countof(others); i++) {
        assert_false(
            paste_target_is_under(&pool, paste_cstr(others[i]), base, &rest));
    }
}


static void
forwarding_only_adds(void **state)
{
    static const char *const cases[][4] = {
        { "https://a/p?ref=me#s", "", "ref=you&b=2",
          "https://a/p?ref=me&b=2#s" },
        { "https://a/p?ref", "", "r%65f=you&re=1&&", "https://a/p?ref&re=1" },
        { "https://a/p#s?x", "", "x=é #", "https://a/p?x=%C3%A9%20%23#s?x" },
        { "https://a/p?", "", "a=1&a=2", "https://a/p?a=1&a=2" },
        { "https://a", "@b/c/", "", "https://a/@b/c/" },
        { "https://a/p/?q", "/../%2e%2e/..;/\\b?", "",
          "https://a/p/%252e%252e/..%3B/%5Cb%3F?q" },
        { "https://a/p", "/", "", "https://a/p" },
    };

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_str(paste_target_forward(&pool, paste_cstr(cases[i][0]),
                                        paste_cstr(cases[i][1]),
                                        paste_cstr(cases[i][2])),
                   cases[i][3]);
    }
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_target_is_kept_as_it_is),
        cmocka_unit_test(only_what_a_header_cannot_hold_is_changed),
        cmocka_unit_test(the_host_is_the_one_a_browser_reaches),
        cmocka_unit_test(a_refusal_gives_its_cause),
        cmocka_unit_test(want_of_memory_is_an_error_at_every_step),
        cmocka_unit_test(schemes_that_run_code_are_never_safe),
        cmocka_unit_test(every_spelling_of_our_address_is_under_it),
        cmocka_unit_test(forwarding_only_adds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
