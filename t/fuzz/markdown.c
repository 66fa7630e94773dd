/*
 * Whatever the text, its HTML has only our tags, closes as many as it opens,
 * and links only to safe addresses.
 */

#include "fuzz.h"
#include "model/markdown.h"


#define TAGS                                                                   \
    "article blockquote ul ol li pre p table thead tbody tr th td h1 h2 h3 "   \
    "h4 h5 h6 a span em strong code del"


static void
check_address(paste_str_t attributes)
{
    paste_str_t scheme, href = paste_str(" href=\"");
    size_t      at = paste_str_find(attributes, href);

    if (at < attributes.len) {
        attributes = paste_str_skip(attributes, at + href.len);
        scheme = paste_str_split(&attributes, ':');

        assert(paste_str_is(scheme, "http") || paste_str_is(scheme, "https")
               || paste_str_is(scheme, "mailto"));
    }
}


static void
fuzz(paste_str_t input)
{
    int         depth = 0;
    paste_str_t html, tag, name;

    if (!paste_markdown(&pool, input, &html)) {
        return;
    }

    for (paste_str_split(&html, '<'); html.len; paste_str_split(&html, '<')) {
        tag = paste_str_split(&html, '>');
        name = paste_str_split(&tag, ' ');

        if (paste_str_starts(name, paste_str("/"))) {
            assert(
                paste_str_is_listed(paste_str_skip(name, 1), paste_str(TAGS)));
            assert(depth-- > 0);

        } else if (!paste_str_is_listed(name, paste_str("hr br input"))) {
            assert(paste_str_is_listed(name, paste_str(TAGS)));
            depth++;
        }

        if (paste_str_is(name, "a")) {
            check_address(tag);
        }
    }

    assert(depth == 0);
}
