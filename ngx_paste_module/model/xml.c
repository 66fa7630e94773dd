/*
 * Writing XML that is well formed whatever the strings hold.
 */

#include <stdio.h>

#include "model/field.h"
#include "model/html.h"
#include "model/xml.h"


#define DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"

#define INTEGER_SIZE sizeof("-9223372036854775808")


static size_t
measure(const char *name, json_t *value)
{
    size_t      size;
    json_t     *member;
    const char *key;

    size = 2 * strlen(name) + sizeof("<></>") + INTEGER_SIZE
           + PASTE_HTML_GROWTH * json_string_length(value);

    json_object_foreach(value, key, member)
    {
        size += measure(key, member);
    }

    return size;
}


static unsigned char *
put_text(unsigned char *p, paste_str_t text)
{
    unsigned char *end;

    /* XML has no way to write most control characters, U+FFFE or U+FFFF. */

    for (end = paste_html_escape(p, text); p < end; p++) {
        if (*p < ' ' && *p != '\t' && *p != '\n') {
            *p = ' ';

        } else if (*p == 0xef && p[1] == 0xbf && p[2] > 0xbd) {
            p[2] = 0xbd;
        }
    }

    return end;
}


static unsigned char *
put_element(unsigned char *p, const char *name, json_t *value)
{
    json_t     *member;
    const char *key;

    p += sprintf((char *) p, "<%s>", name);

    if (json_is_integer(value)) {
        p += sprintf((char *) p, "%" JSON_INTEGER_FORMAT,
                     json_integer_value(value));

    } else if (json_is_string(value)) {
        p = put_text(p, paste_json_bytes(value));
    }

    json_object_foreach(value, key, member)
    {
        p = put_element(p, key, member);
    }

    return p + sprintf((char *) p, "</%s>", name);
}


paste_str_t
paste_xml_dump(const paste_pool_t *pool, const char *root, json_t *object)
{
    unsigned char *start, *p;

    start = paste_alloc(pool, sizeof(DECLARATION) + measure(root, object));
    if (start == NULL) {
        return paste_bytes(NULL, 0);
    }

    p = put_element(paste_append(start, paste_str(DECLARATION)), root, object);
    *p++ = '\n';

    return paste_bytes(start, p - start);
}
