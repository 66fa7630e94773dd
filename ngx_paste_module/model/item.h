/*
 * A link or a paste, and its one encoding for shared memory and Redis.
 *
 * Every member is a number or a string, zero or empty where the database has
 * NULL, so that one table drives the encoding and the SQL in both directions.
 */

#ifndef PASTE_ITEM_H
#define PASTE_ITEM_H


#include "model/str.h"


/* Larger pastes are stored apart, and the row keeps this much as a preview. */
#define PASTE_INLINE_MAX (100 * 1024L)

/* Part of every Redis key: raise it when the encoding changes. */
#define PASTE_ITEM_FORMAT 1


/* The letters are what the database stores. */
enum {
    PASTE_LINK = 'l',
    PASTE_PASTE = 'p'
};

enum {
    PASTE_LIVE = 0,
    PASTE_DELETED = 'd',
    PASTE_TAKEN_DOWN = 't'
};

enum {
    PASTE_UNLISTED = 0,
    PASTE_PUBLIC = 'p',
    PASTE_PRIVATE = 'o', /* the owner only */
    PASTE_FRIENDS = 'f'
};


/* sql/001_items.sql describes each member. */
typedef struct {
    paste_str_t key; /* "site/id" */
    int64_t     kind;
    int64_t     gone;
    int64_t     owner;
    int64_t     created_at;
    int64_t     expires_at;
    int64_t     starts_at;
    int64_t     custom;
    int64_t     by_admin;
    int64_t     max_uses;
    int64_t     uses;
    paste_str_t password;
    paste_str_t title;

    paste_str_t target;
    int64_t     redirect;
    int64_t     forward_query;
    int64_t     forward_path;
    paste_str_t rules;
    paste_str_t tags; /* a JSON array */

    int64_t     visibility;
    int64_t     media;
    int64_t     encrypted;
    int64_t     size;
    paste_str_t filename;
    paste_str_t language;
    paste_str_t content; /* all of it, or the preview if body is set */
    paste_str_t body;
    int64_t     gzip_size;

    /* Written, never read back. */
    paste_str_t request;
    paste_str_t token;
    paste_str_t hosts;

    /* Not stored: whom the insert is to tell. */
    int64_t announce; /* the owner's followers */
    int64_t scan;     /* the operator's scanner */
} paste_item_t;


typedef enum {
    PASTE_COLUMN_TEXT,
    PASTE_COLUMN_BYTES,
    PASTE_COLUMN_JSON,
    PASTE_COLUMN_LETTER, /* this and all below are numbers */
    PASTE_COLUMN_BOOLEAN,
    PASTE_COLUMN_INTEGER,
    PASTE_COLUMN_TIME
} paste_column_type_t;


typedef struct {
    const char         *name;
    paste_column_type_t type;
    size_t              offset;
} paste_column_t;


#define PASTE_COLUMNS      33
#define PASTE_READ_COLUMNS 28 /* the first ones */

extern const paste_column_t paste_columns[PASTE_COLUMNS];


#define paste_column_is_string(column) ((column)->type < PASTE_COLUMN_LETTER)

#define paste_column_string(item, column)                                      \
    ((paste_str_t *) ((char *) (item) + (column)->offset))

#define paste_column_number(item, column)                                      \
    ((int64_t *) ((char *) (item) + (column)->offset))


/* When a cached value was true, and how long it may be believed. */
typedef struct {
    int64_t position; /* in the revocation log */
    int64_t deadline;
} paste_stamp_t;


bool paste_column_is_set(const paste_item_t   *item,
                         const paste_column_t *column);

size_t paste_item_encoded_size(const paste_item_t *item);
void   paste_item_encode(unsigned char *buf, const paste_item_t *item,
                         const paste_stamp_t *stamp);

/* Safe on any bytes.  The item's strings point into value. */
bool paste_item_decode(paste_str_t value, paste_item_t *item,
                       paste_stamp_t *stamp);

/* Whether we could have cached this decoded item, and can answer with it. */
bool paste_item_is_servable(const paste_item_t *item);

/* Its data is NULL when memory runs out. */
paste_str_t paste_key(const paste_pool_t *pool, paste_str_t site,
                      paste_str_t id);

/* "unlisted" and so on; a name that is none of them is unlisted. */
const char *paste_visibility_name(int64_t visibility);
int64_t     paste_visibility_named(paste_str_t name);

/* The part of a key after its site. */
paste_str_t paste_key_id(paste_str_t key);


/* Whether it matters who is reading. */
static inline bool
paste_item_is_personal(const paste_item_t *item)
{
    return item->visibility == PASTE_PRIVATE
           || item->visibility == PASTE_FRIENDS;
}


/* Guarded items are decided per request, and cached nowhere. */
static inline bool
paste_item_is_guarded(const paste_item_t *item)
{
    return item->max_uses || item->password.len || paste_item_is_personal(item);
}


static inline bool
paste_item_is_expired(const paste_item_t *item, int64_t now)
{
    return item->expires_at != 0 && item->expires_at <= now;
}


#endif
