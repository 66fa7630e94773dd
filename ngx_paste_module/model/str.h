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


static inline bool
paste_str_starts(paste_str_t s, paste_str_t prefix)
{
    return s.len >= prefix.len
           && paste_str_equal(paste_bytes(s.data, prefix.len), prefix);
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

/* Compares without regard to ASCII case. */
bool paste_str_is(paste_str_t s, const char *word);

/* Valid UTF-8 without NUL: what PostgreSQL's text can hold. */
bool paste_str_is_text(paste_str_t s);


#endif
