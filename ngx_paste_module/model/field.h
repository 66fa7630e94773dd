/*
 * The one validator.  JSON, queries and forms all arrive as a JSON object,
 * and leave as one whose members are known, typed and in their stored form.
 * Strings in the input may hold any bytes.
 */

#ifndef PASTE_FIELD_H
#define PASTE_FIELD_H


#include <jansson.h>

#include "model/str.h"


typedef struct paste_field_s paste_field_t;


/* What the location being asked allows. */
typedef struct {
    paste_str_t schemes;
    paste_str_t base_url; /* ends in a slash */
    size_t      max_size;
    bool (*is_reserved)(paste_str_t slug);
    bool fallthrough; /* the operator's own pages are under base_url too */
} paste_policy_t;


typedef struct {
    const paste_pool_t   *pool;
    const paste_policy_t *policy;
    paste_error_t        *error;
    json_t               *args; /* the object being built */
    bool                  form; /* a blank value means "not given" */
} paste_check_t;


typedef struct {
    /* A new reference to the stored form of value, or NULL with the error. */
    json_t *(*check)(paste_check_t *check, const paste_field_t *field,
                     json_t *value);

    const char *schema; /* JSON Schema of the input, as JSON text */
} paste_type_t;


/* What a max of 0 stands for; and the limits of tags. */
#define PASTE_TEXT_MAX    1024
#define PASTE_INTEGER_MAX 9007199254740991LL /* exact in JavaScript */
#define PASTE_TAGS_MAX    64
#define PASTE_TAG_MAX     255


#define PASTE_REQUIRED 0x01
#define PASTE_NULLABLE 0x02 /* null is kept, to clear a value; else dropped */


/* A table of these ends with a row of zeros. */
struct paste_field_s {
    const char         *name;
    const paste_type_t *type;
    unsigned            flags;
    int64_t             min; /* of a number, or of a text's length in bytes */
    int64_t             max;
    const char         *choices; /* space-separated */
    const char         *as;      /* its name in args, where that differs */

    /* A row with only this set stands for all the rows of another table. */
    const paste_field_t *include;
};


extern const paste_type_t paste_type_text;    /* one line of UTF-8 */
extern const paste_type_t paste_type_prose;   /* UTF-8 with line breaks */
extern const paste_type_t paste_type_secret;  /* any bytes */
extern const paste_type_t paste_type_word;    /* ASCII letters, digits, -_+#. */
extern const paste_type_t paste_type_choice;  /* one of choices, as a string */
extern const paste_type_t paste_type_boolean; /* in a form also 1, on, yes... */
extern const paste_type_t paste_type_integer;
extern const paste_type_t paste_type_duration; /* gives ms, or PASTE_NEVER */
extern const paste_type_t paste_type_time;     /* gives ms since 1970 */
extern const paste_type_t paste_type_slug;
extern const paste_type_t paste_type_target;   /* also adds to "hosts" */
extern const paste_type_t paste_type_redirect; /* 301, 302, 307 or 308 */
extern const paste_type_t paste_type_tags;     /* array, or "a, b": an array */
extern const paste_type_t paste_type_content;  /* any bytes, up to max_size */
extern const paste_type_t paste_type_base64;   /* the same, encoded */
extern const paste_type_t paste_type_ignored;  /* a protocol's spare field */


/*
 * Returns the checked object, or NULL with check->error naming the field.  An
 * unknown field is an error, and so are two with one name in args.  The hosts
 * of all targets seen are listed in the member "hosts", separated by spaces.
 */
json_t *paste_fields_check(paste_check_t *check, const paste_field_t *fields,
                           json_t *input);

const paste_field_t *paste_field_find(const paste_field_t *fields,
                                      paste_str_t          name);

/* Refuses a field that a request named, quoting the name safely.  NULL. */
json_t *paste_check_blame(paste_check_t *check, paste_str_t name,
                          const char *cause);

/* For types: NULL with a 400; and value, or with NULL a want of memory. */
json_t *paste_check_refuse(paste_check_t *check, const char *cause);
json_t *paste_check_made(paste_check_t *check, json_t *value);

/* Lists host in "hosts". */
bool paste_check_host(paste_check_t *check, paste_str_t host);

/* Refuses a paste that is empty, or larger than the policy allows. */
bool paste_check_size(paste_check_t *check, size_t size);


static inline paste_str_t
paste_json_bytes(const json_t *value)
{
    return paste_bytes(json_string_value(value), json_string_length(value));
}


/* The string may hold any bytes, so long as it is never serialised. */
static inline json_t *
paste_json_string(paste_str_t s)
{
    return json_stringn_nocheck(s.len ? (const char *) s.data : "", s.len);
}


/* Members of args; what is absent is empty, zero or false. */
#define paste_arg_str(args, name) paste_json_bytes(json_object_get(args, name))
#define paste_arg_int(args, name)                                              \
    ((int64_t) json_integer_value(json_object_get(args, name)))
#define paste_arg_flag(args, name) json_is_true(json_object_get(args, name))


#endif
