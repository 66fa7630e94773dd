/*
 * cmocka, with assertions on our strings and errors.
 */

#ifndef EXPECT_H
#define EXPECT_H


#include <setjmp.h>
#include <stdarg.h>

#include "support.h"

#include <cmocka.h>


#define assert_str(s, text) assert_string_equal(text_of(s), text)

#define assert_mentions(text, words)                                           \
    do {                                                                       \
        if (strstr(text, words) == NULL) {                                     \
            fail_msg("\"%s\" lacks \"%s\"", text, words);                      \
        }                                                                      \
    } while (0)


/* count times unit. */
static inline const char *
repeated(const char *unit, size_t count)
{
    unsigned char *start, *p;

    start = p = paste_alloc(&pool, strlen(unit) * count + 1);

    while (count--) {
        p = paste_append(p, paste_cstr(unit));
    }

    *p = '\0';

    return (const char *) start;
}


#endif
