/*
 * Strings as bytes and ASCII, whatever the locale.  An empty string's data may
 * be NULL.
 */

#include <stdarg.h>
#include <stdio.h>
#include <unistr.h>

#include "model/str.h"


#define BLOCK (4 * sizeof(uint64_t))


const char *
paste_format(const paste_pool_t *pool, const char *format, ...)
{
    int     len;
    char   *text;
    va_list args;

    va_start(args, format);
    len = vsnprintf(NULL, 0, format, args);
    va_end(args);

    text = len < 0 ? NULL : paste_alloc(pool, (size_t) len + 1);
    if (text == NULL) {
        return "(out of memory)";
    }

    va_start(args, format);
    (void) vsnprintf(text, (size_t) len + 1, format, args);
    va_end(args);

    return text;
}


static bool
is_space(unsigned char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}


paste_str_t
paste_str_trim(paste_str_t s)
{
    while (s.len && is_space(s.data[0])) {
        s = paste_str_skip(s, 1);
    }

    while (s.len && is_space(s.data[s.len - 1])) {
        s.len--;
    }

    return s;
}


paste_str_t
paste_str_split(paste_str_t *rest, unsigned char separator)
{
    paste_str_t    head;
    unsigned char *found;

    head = *rest;
    found = head.len ? memchr(head.data, separator, head.len) : NULL;

    if (found != NULL) {
        head.len = found - head.data;
    }

    *rest = paste_str_skip(*rest, head.len + (found != NULL));

    return head;
}


paste_str_t
paste_str_last(paste_str_t s, unsigned char separator)
{
    unsigned char *found;

    found = s.len ? memrchr(s.data, separator, s.len) : NULL;

    return found ? paste_str_skip(s, found + 1 - s.data) : s;
}


size_t
paste_str_find(paste_str_t s, paste_str_t needle)
{
    unsigned char *found;

    found = s.len ? memmem(s.data, s.len, needle.data, needle.len) : NULL;

    return found ? (size_t) (found - s.data) : s.len;
}


bool
paste_str_is(paste_str_t s, const char *word)
{
    return paste_str_alike(s, paste_cstr(word));
}


bool
paste_str_alike(paste_str_t a, paste_str_t b)
{
    size_t i;

    if (a.len != b.len) {
        return false;
    }

    for (i = 0; i < a.len; i++) {
        if (paste_lower(a.data[i]) != paste_lower(b.data[i])) {
            return false;
        }
    }

    return true;
}


bool
paste_str_is_listed(paste_str_t word, paste_str_t list)
{
    while (list.len) {
        if (paste_str_equal(word, paste_str_split(&list, ' '))) {
            return true;
        }
    }

    return false;
}


bool
paste_str_is_word(paste_str_t s, const char *others)
{
    size_t i;

    for (i = 0; i < s.len; i++) {
        if (!paste_is_alnum_or(s.data[i], others)) {
            return false;
        }
    }

    return true;
}


bool
paste_str_number(paste_str_t s, int64_t *number)
{
    int     digit;
    size_t  i;
    int64_t n;

    for (n = 0, i = 0; i < s.len; i++) {
        if (!paste_is_digit(s.data[i])) {
            return false;
        }

        digit = s.data[i] - '0';
        n = n > (INT64_MAX - digit) / 10 ? INT64_MAX : n * 10 + digit;
    }

    *number = n;

    return s.len != 0;
}


bool
paste_str_is_ascii(paste_str_t s)
{
    size_t        i;
    unsigned char bits;

    for (bits = 0, i = 0; i < s.len; i++) {
        bits |= s.data[i];
    }

    return bits < 0x80;
}


/* Most text is ASCII, so libunistring sees only the blocks that are not. */
bool
paste_str_is_utf8(paste_str_t s)
{
    size_t   len;
    uint64_t w[BLOCK / sizeof(uint64_t)];

    while (s.len >= BLOCK) {
        memcpy(w, s.data, BLOCK);
        len = BLOCK;

        if ((w[0] | w[1] | w[2] | w[3]) & 0x8080808080808080) {
            while (len < s.len && (s.data[len] & 0xc0) == 0x80) {
                len++;
            }

            if (u8_check(s.data, len) != NULL) {
                return false;
            }
        }

        s = paste_str_skip(s, len);
    }

    return s.len == 0 || u8_check(s.data, s.len) == NULL;
}


bool
paste_str_is_text(paste_str_t s)
{
    return s.len == 0
           || (memchr(s.data, '\0', s.len) == NULL && paste_str_is_utf8(s));
}


int
paste_hex_digit(unsigned char c)
{
    if (paste_is_digit(c)) {
        return c - '0';
    }

    c = paste_lower(c);

    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}


unsigned char *
paste_append(unsigned char *out, paste_str_t s)
{
    return s.len ? mempcpy(out, s.data, s.len) : out;
}


unsigned char *
paste_percent_encode(unsigned char *out, paste_str_t s,
                     bool (*keep)(unsigned char c))
{
    static const char hex[] = "0123456789ABCDEF";

    size_t i;

    for (i = 0; i < s.len; i++) {
        if (keep(s.data[i])) {
            *out++ = s.data[i];
            continue;
        }

        *out++ = '%';
        *out++ = hex[s.data[i] >> 4];
        *out++ = hex[s.data[i] & 0x0f];
    }

    return out;
}


unsigned char *
paste_percent_decode(unsigned char *out, paste_str_t s, bool plus_is_space)
{
    int    high, low;
    size_t i;

    for (i = 0; i < s.len; i++) {
        if (s.data[i] == '%' && i + 2 < s.len) {
            high = paste_hex_digit(s.data[i + 1]);
            low = paste_hex_digit(s.data[i + 2]);

            if (high >= 0 && low >= 0) {
                *out++ = high << 4 | low;
                i += 2;
                continue;
            }
        }

        *out++ = s.data[i] == '+' && plus_is_space ? ' ' : s.data[i];
    }

    return out;
}
