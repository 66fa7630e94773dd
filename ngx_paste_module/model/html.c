/*
 * Escaping is most of what a paste's page costs.  So the bytes that need an
 * entity are found a stretch at a time, as a mask, and what lies between them
 * is copied in pieces of a fixed size that the next piece overwrites.
 */

#include <endian.h>
#include <unistr.h>

#include "model/html.h"


#define REPLACEMENT "\xef\xbf\xbd"

#define STRETCH 64


typedef unsigned char block_t __attribute__((vector_size(16)));


typedef struct {
    char          text[7];
    unsigned char len;
} entity_t;


static const entity_t entities[0x100] = {
    ['\0'] = { REPLACEMENT, 3 }, ['\r'] = { "&#13;", 5 },
    ['"'] = { "&#34;", 5 },      ['&'] = { "&amp;", 5 },
    ['\''] = { "&#39;", 5 },     ['<'] = { "&lt;", 4 },
    ['>'] = { "&gt;", 4 },
};


/* The top bit of each of eight bytes. */
static inline uint64_t
top_bits(uint64_t bytes)
{
    return (le64toh(bytes) & 0x8080808080808080) * 0x0002040810204081 >> 56;
}


/* A bit for each byte of the stretch that has an entity. */
static inline uint64_t
find_entities(const unsigned char *p)
{
    size_t   i;
    block_t  b;
    uint64_t halves[2], mask = 0;

#pragma GCC unroll 4
    for (i = 0; i < STRETCH; i += sizeof(b)) {
        memcpy(&b, p + i, sizeof(b));

        b = (block_t) ((b == '\0') | (b == '\r') | (b == '"')
                       | ((b | 1) == '\'') | ((b | 2) == '>'));

        memcpy(halves, &b, sizeof(b));
        mask |= (top_bits(halves[0]) | top_bits(halves[1]) << 8) << i;
    }

    return mask;
}


/* Reads up to a stretch beyond this one, and writes up to one beyond its end.
 */
static inline unsigned char *
escape_stretch(unsigned char *out, const unsigned char *p)
{
    size_t          at, done = 0;
    uint64_t        mask;
    const entity_t *entity;

    for (mask = find_entities(p); mask != 0; mask &= mask - 1) {
        at = __builtin_ctzll(mask);
        entity = &entities[p[at]];

        memcpy(out, p + done, STRETCH);
        out += at - done;

        memcpy(out, entity, sizeof(entity_t));
        out += entity->len;

        done = at + 1;
    }

    memcpy(out, p + done, STRETCH);

    return out + STRETCH - done;
}


unsigned char *
paste_html_escape_utf8(unsigned char *out, paste_str_t text)
{
    size_t          i;
    const entity_t *entity;

    for (i = 0; text.len - i >= 2 * (size_t) STRETCH; i += STRETCH) {
        out = escape_stretch(out, text.data + i);
    }

    for (/* void */; i < text.len; i++) {
        entity = &entities[text.data[i]];

        if (entity->len) {
            out = paste_append(out, paste_bytes(entity->text, entity->len));

        } else {
            *out++ = text.data[i];
        }
    }

    return out;
}


unsigned char *
paste_html_escape(unsigned char *out, paste_str_t text)
{
    const unsigned char *bad;

    if (!paste_str_is_utf8(text)) {
        while ((bad = u8_check(text.data, text.len)) != NULL) {
            out = paste_html_escape_utf8(
                out, paste_bytes(text.data, bad - text.data));
            out = paste_append(out, paste_str(REPLACEMENT));
            text = paste_str_skip(text, bad + 1 - text.data);
        }
    }

    return paste_html_escape_utf8(out, text);
}
