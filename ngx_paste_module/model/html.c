/*
 * Escaping is most of what a paste's page costs, so plain ASCII is copied
 * sixteen bytes at a time.
 */

#include <endian.h>
#include <unistr.h>

#include "model/html.h"


#define REPLACEMENT "\xef\xbf\xbd"


typedef signed char block_t __attribute__((vector_size(16)));


typedef struct {
    char          text[PASTE_HTML_GROWTH + 1];
    unsigned char len;
} entity_t;


static const entity_t entities[0x80] = {
    ['\0'] = { REPLACEMENT, 3 }, ['\r'] = { "&#13;", 5 },
    ['"'] = { "&#34;", 5 },      ['&'] = { "&amp;", 5 },
    ['\''] = { "&#39;", 5 },     ['<'] = { "&lt;", 4 },
    ['>'] = { "&gt;", 4 },
};


/* How many of the block's first bytes are ASCII and have no entity. */
static inline size_t
plain_prefix(block_t b)
{
    block_t  special;
    uint64_t halves[2];

    special = (b <= 0) | (b == '\r') | (b == '"') | ((b | 1) == '\'')
              | ((b | 2) == '>');
    memcpy(halves, &special, sizeof(halves));

    if (halves[0]) {
        return __builtin_ctzll(le64toh(halves[0])) / 8;
    }

    return halves[1] ? 8 + __builtin_ctzll(le64toh(halves[1])) / 8 : 16;
}


static unsigned char *
copy_unicode(unsigned char *out, const unsigned char *p,
             const unsigned char *end)
{
    const unsigned char *bad;

    while ((bad = u8_check(p, end - p)) != NULL) {
        out = paste_append(out, paste_bytes(p, bad - p));
        out = paste_append(out, paste_str(REPLACEMENT));
        p = bad + 1;
    }

    return paste_append(out, paste_bytes(p, end - p));
}


unsigned char *
paste_html_escape(unsigned char *out, paste_str_t text)
{
    size_t          i, n;
    block_t         block;
    const entity_t *entity;

    for (i = 0; i < text.len; i += n) {

        if (text.len - i >= sizeof(block)) {
            memcpy(&block, text.data + i, sizeof(block));
            memcpy(out, &block, sizeof(block));

            n = plain_prefix(block);

            if (n == sizeof(block)) {
                out += sizeof(block);
                continue;
            }

            out += n;
            i += n;
        }

        n = 1;

        if (text.data[i] >= 0x80) {
            while (i + n < text.len && text.data[i + n] >= 0x80) {
                n++;
            }

            out = copy_unicode(out, text.data + i, text.data + i + n);
            continue;
        }

        entity = &entities[text.data[i]];

        if (entity->len) {
            memcpy(out, entity->text, PASTE_HTML_GROWTH);
            out += entity->len;

        } else {
            *out++ = text.data[i];
        }
    }

    return out;
}
