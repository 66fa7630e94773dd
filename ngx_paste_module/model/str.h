/*
 * Strings, allocation and errors for code that knows nothing of nginx.
 *
 * paste_str_t has the members of ngx_str_t, which makes the two compatible
 * across translation units: nginx code passes its strings as they are.
 */

#ifndef PASTE_STR_H
#define PASTE_STR_H


#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>


#ifdef ngx_null_string
typedef ngx_str_t paste_str_t;
#else
typedef struct {
    size_t         len;
    unsigned char *data;
} paste_str_t;
#endif


/* Memory that its owner frees all at once. */
typedef struct {
    void *(*alloc)(void *data, size_t size);
    void *data;
} paste_pool_t;


/* Why something was refused: "slug" "is taken".  Never holds a secret. */
typedef struct {
    unsigned    status; /* the HTTP status that fits */
    const char *field;  /* NULL where no one field is at fault */
    const char *cause;
} paste_error_t;


#define paste_str(literal)                                                     \
    ((paste_str_t){ sizeof(literal) - 1, (unsigned char *) (literal) })

#define paste_countof(array) (sizeof(array) / sizeof((array)[0]))


static inline paste_str_t
paste_bytes(const void *data, size_t len)
{
    return (paste_str_t){ len, (unsigned char *) data };
}


static inline paste_str_t
paste_cstr(const char *text)
{
    return paste_bytes(text, strlen(text));
}


static inline bool
paste_str_equal(paste_str_t a, paste_str_t b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}


/* As PostgreSQL's "C" collation has it. */
static inline int
paste_str_order(paste_str_t a, paste_str_t b)
{
    int order = memcmp(a.data, b.data, a.len < b.len ? a.len : b.len);

    return order ? order : (a.len > b.len) - (a.len < b.len);
}


static inline bool
paste_str_starts(paste_str_t s, paste_str_t prefix)
{
    return s.len >= prefix.len
           && paste_str_equal(paste_bytes(s.data, prefix.len), prefix);
}


/* s without its first count bytes, which it must have. */
static inline paste_str_t
paste_str_skip(paste_str_t s, size_t count)
{
    return count ? paste_bytes(s.data + count, s.len - count) : s;
}


/* Unlike <ctype.h>, these do not depend on the locale. */

static inline bool
paste_is_digit(unsigned char c)
{
    return c >= '0' && c <= '9';
}


static inline bool
paste_is_letter(unsigned char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}


static inline bool
paste_is_one_of(unsigned char c, const char *set)
{
    return c != '\0' && strchr(set, c) != NULL;
}


static inline bool
paste_is_alnum_or(unsigned char c, const char *others)
{
    return paste_is_letter(c) || paste_is_digit(c)
           || paste_is_one_of(c, others);
}


static inline unsigned char
paste_lower(unsigned char c)
{
    return c >= 'A' && c <= 'Z' ? c | 0x20 : c;
}


static inline void *
paste_alloc(const paste_pool_t *pool, size_t size)
{
    return pool->alloc(pool->data, size);
}


/* Returns false, so that a check can end in "return paste_refuse(...)". */
static inline bool
paste_refuse(paste_error_t *error, unsigned status, const char *cause)
{
    error->status = status;
    error->cause = cause;

    return false;
}


#define paste_invalid(error, cause) paste_refuse(error, 400, cause)
#define paste_no_memory(error)      paste_refuse(error, 500, "out of memory")


/* printf() into the pool; gives a fixed text when memory runs out. */
const char *paste_format(const paste_pool_t *pool, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Without outer ASCII white space. */
paste_str_t paste_str_trim(paste_str_t s);

/* Takes what precedes the first separator, or all, off the front of rest. */
paste_str_t paste_str_split(paste_str_t *rest, unsigned char separator);

/* What follows the last separator, or all. */
paste_str_t paste_str_last(paste_str_t s, unsigned char separator);

/* Where needle first starts in s; or s.len. */
size_t paste_str_find(paste_str_t s, paste_str_t needle);

/* Both compare without regard to ASCII case. */
bool paste_str_is(paste_str_t s, const char *word);
bool paste_str_alike(paste_str_t a, paste_str_t b);

/* Whether word is, exactly, one of the space-separated list. */
bool paste_str_is_listed(paste_str_t word, paste_str_t list);

/* Whether s has only ASCII letters, digits and others. */
bool paste_str_is_word(paste_str_t s, const char *others);

/* Decimal digits only; a number that is too large gives INT64_MAX. */
bool paste_str_number(paste_str_t s, int64_t *number);

bool paste_str_is_ascii(paste_str_t s);
bool paste_str_is_utf8(paste_str_t s);

/* Valid UTF-8 without NUL: what PostgreSQL's text can hold. */
bool paste_str_is_text(paste_str_t s);

/* The value of a hexadecimal digit, or -1. */
int paste_hex_digit(unsigned char c);


/*
 * These write to out, and return the end of what they wrote.  Encoding needs
 * room for three times s.  Decoding leaves a stray "%" as it is.
 */
unsigned char *paste_append(unsigned char *out, paste_str_t s);
unsigned char *paste_percent_encode(unsigned char *out, paste_str_t s,
                                    bool (*keep)(unsigned char c));
unsigned char *paste_percent_decode(unsigned char *out, paste_str_t s,
                                    bool plus_is_space);


#endif
