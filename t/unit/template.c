/*
 * Templates and their escaping.
 */

#include "expect.h"
#include "model/template.h"


static paste_error_t error;


static paste_str_t
include(paste_str_t file)
{
    return paste_str_is(file, "part")   ? paste_str("({{a}})")
           : paste_str_is(file, "self") ? paste_str("{{>self}}")
                                        : paste_bytes(NULL, 0);
}


static paste_template_t *
parse(const char *text)
{
    static const char *const     names[] = { "a", "b", NULL };
    const paste_template_scope_t scope = { names, include };

    return paste_template_parse(&pool, &scope, paste_cstr(text), &error);
}


static paste_str_t
render(const char *text, paste_str_t a, paste_str_t b)
{
    paste_str_t       values[] = { a, b };
    paste_template_t *parsed = parse(text);

    assert_non_null(parsed);

    return paste_template_render(
        parsed, values,
        paste_alloc(&pool, paste_template_bound(parsed, values)));
}


#define escaped(literal) render("{{a}}", paste_str(literal), paste_str(""))


static void
escapes_unless_told_not_to(void **state)
{
    assert_str(render("{{a}} {{&b}}", paste_str("<&>\"'"), paste_str("<i>")),
               "&lt;&amp;&gt;&#34;&#39; <i>");
    assert_str(render("{{:a}}", paste_str("<\u00e9>\0"), paste_str("")),
               "&lt;\u00e9&gt;\uFFFD");
}


static void
has_room_for_nothing_but_entities(void **state)
{
    size_t n;

    for (n = 0; n < 300; n++) {
        assert_str(
            render("{{:a}}", paste_cstr(repeated("&", n)), paste_str("")),
            repeated("&amp;", n));
    }
}


static void
keeps_what_a_browser_would_change(void **state)
{
    assert_str(escaped("a\r\n\tb\xef\xbb\xbf"), "a&#13;\n\tb\xef\xbb\xbf");
}


static void
replaces_what_is_not_text(void **state)
{
    assert_str(escaped("a\0b"), "a\uFFFDb");
    assert_str(escaped("caf\xe9<"), "caf\uFFFD&lt;");
    assert_str(escaped("\xc3\xa9\xff\xc3\xa9"), "\u00e9\uFFFD\u00e9");
    assert_str(escaped("\xed\xa0\x80"), "\uFFFD\uFFFD\uFFFD");
}


static void
escapes_each_byte_alike_at_any_offset(void **state)
{
    size_t        at;
    unsigned      byte;
    const char   *alone;
    unsigned char text[200];

    for (byte = 0; byte < 256; byte++) {
        text[0] = byte;
        alone = text_of(render("{{a}}", paste_bytes(text, 1), paste_str("")));

        for (at = 0; at < sizeof(text); at++) {
            memset(text, 'x', sizeof(text));
            text[at] = byte;

            assert_str(
                render("{{a}}", paste_bytes(text, sizeof(text)), paste_str("")),
                paste_format(&pool, "%s%s%s", repeated("x", at), alone,
                             repeated("x", sizeof(text) - at - 1)));
        }
    }
}


static void
follows_sections(void **state)
{
    const char *text =
        "{{#a}}A{{^b}}-{{/b}}{{/a}}{{#b=x}}X{{/b}}{{^b=x}}.{{/b}}";

    assert_str(render(text, paste_str(""), paste_str("")), ".");
    assert_str(render(text, paste_str("1"), paste_str("")), "A-.");
    assert_str(render(text, paste_str("1"), paste_str("x")), "AX");
    assert_str(render(text, paste_str(""), paste_str("xy")), ".");
}


static void
includes_files_and_never_values(void **state)
{
    assert_str(render("{{>part}}!", paste_str("{{b}}"), paste_str("no")),
               "({{b}})!");
}


static void
names_what_is_wrong(void **state)
{
    size_t i;

    const char *const cases[][2] = {
        { "{{c}}", "\"c\" is not a known name" },
        { "{{>other}}", "\"other\" is not a known file" },
        { "{{#a}}", "\"a\" is not closed" },
        { "{{#a}}{{/b}}", "\"b\" is not the open section" },
        { "{{/}}", "is not the open section" },
        { "{{a", "malformed" },
        { "{{}}", "malformed" },
        { "{{>self}}", "nested too deeply" },
        { repeated("{{a}}", PASTE_TEMPLATE_MAX_TAGS + 1), "too many tags" },
    };

    for (i = 0; i < paste_countof(cases); i++) {
        assert_null(parse(cases[i][0]));
        assert_mentions(error.cause, cases[i][1]);
    }
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(escapes_unless_told_not_to),
        cmocka_unit_test(has_room_for_nothing_but_entities),
        cmocka_unit_test(keeps_what_a_browser_would_change),
        cmocka_unit_test(replaces_what_is_not_text),
        cmocka_unit_test(escapes_each_byte_alike_at_any_offset),
        cmocka_unit_test(follows_sections),
        cmocka_unit_test(includes_files_and_never_values),
        cmocka_unit_test(names_what_is_wrong),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
