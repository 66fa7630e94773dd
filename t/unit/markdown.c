/*
 * Markdown can format, and nothing more.
 */

#include "expect.h"
#include "model/markdown.h"


#define LINK "<a rel=\"nofollow noreferrer ugc\" href="


static const char *
render(const char *text)
{
    paste_str_t html;

    return paste_markdown(&pool, paste_cstr(text), &html) ? text_of(html)
                                                          : NULL;
}


#define assert_paragraph(text, html)                                           \
    assert_string_equal(render(text), "<article><p>" html "</p></article>")


static void
formats(void **state)
{
    assert_paragraph("*a* **b** `<c>` ~~d~~ &copy;",
                     "<em>a</em> <strong>b</strong> <code>&lt;c&gt;</code> "
                     "<del>d</del> &copy;");
    assert_mentions(render("## a\n\n---\n\n3. b"),
                    "<h2>a</h2><hr><ol start=\"3\"><li>b</li></ol>");
    assert_mentions(render("- [x] a"), "disabled checked>a");
    assert_mentions(render("a|b\n---|--:\n1|2"), "<td class=\"right\">2</td>");
    assert_mentions(render("```c\"\n\nx\n```"),
                    "<pre data-language=\"c&#34;\">\n\nx\n</pre>");
}


static void
shows_html_as_text(void **state)
{
    assert_paragraph("<script>x</script>", "&lt;script&gt;x&lt;/script&gt;");
}


static void
links_only_to_safe_addresses(void **state)
{
    assert_paragraph("[a](HTTPS://b/\"?c&amp;d 't')",
                     LINK "\"HTTPS://b/&#34;?c&amp;d\" title=\"t\">a</a>");
    assert_paragraph("[a](javascript:x)", "<span>a</span>");
    assert_paragraph("[a](java&#115;cript:x)", "<span>a</span>");
    assert_paragraph("[a](data:text/html,x)", "<span>a</span>");
    assert_paragraph("[a](http)", "<span>a</span>");
    assert_paragraph("[a]()", "<span>a</span>");
}


static void
turns_images_into_links(void **state)
{
    assert_paragraph("![a](http://b/)",
                     LINK "\"http://b/\" class=\"image\">a</a>");
    assert_paragraph("[![a](http://b/)](http://c/)",
                     LINK "\"http://c/\"><span class=\"image\">a</span></a>");
}


static void
gives_up_on_what_would_explode(void **state)
{
    assert_null(
        render(paste_format(&pool, "[a]: http://b/%s\n\n%s", repeated("c", 900),
                            repeated("[a] ", 900))));
    assert_null(render(repeated(">", 100)));
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats),
        cmocka_unit_test(shows_html_as_text),
        cmocka_unit_test(links_only_to_safe_addresses),
        cmocka_unit_test(turns_images_into_links),
        cmocka_unit_test(gives_up_on_what_would_explode),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
