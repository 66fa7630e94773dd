/*
 * A template stays within its bound, and what it escapes is valid text that
 * opens no tag and ends no attribute.  The first line is the template.
 */

#include "fuzz.h"
#include "model/template.h"


static paste_str_t source;


static paste_str_t
include(paste_str_t file)
{
    return paste_str_is(file, "self")   ? source
           : paste_str_is(file, "part") ? paste_str("({{a}})")
                                        : paste_bytes(NULL, 0);
}


/* Empty if the template is refused. */
static paste_str_t
render(paste_str_t text, paste_str_t value)
{
    static const char *const     names[] = { "a", "empty", NULL };
    const paste_template_scope_t scope = { names, include };

    paste_str_t       values[] = { value, paste_str("") };
    paste_error_t     error;
    paste_template_t *parsed;

    parsed = paste_template_parse(&pool, &scope, text, &error);
    if (parsed == NULL) {
        return paste_str("");
    }

    return paste_template_render(
        parsed, values,
        paste_alloc(&pool, paste_template_bound(parsed, values)));
}


static void
fuzz(paste_str_t input)
{
    size_t      i;
    paste_str_t html;

    source = take_line(&input);
    render(source, input);

    html = render(paste_str("{{a}}"), input);

    assert(html.len >= input.len && paste_str_is_text(html));

    for (i = 0; i < html.len; i++) {
        assert(!paste_is_one_of(html.data[i], "<>\"'\r"));
    }
}
