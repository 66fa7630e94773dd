/*
 * The item encoding: the stamp, a bit for each column that is set, and those
 * columns in order.  A number is 8 bytes; a string is 4 of length and its
 * bytes.  All are little-endian, since machines of either kind may share Redis.
 */

#include <endian.h>

#include "model/item.h"


#define HEADER_LEN (8 + 8 + 4)

#define column(name, type)                                                     \
    {                                                                          \
#name, PASTE_COLUMN_##type, offsetof(paste_item_t, name)               \
    }


const paste_column_t paste_columns[PASTE_COLUMNS] = {
    column(key, TEXT),
    column(kind, LETTER),
    column(gone, LETTER),
    column(owner, INTEGER),
    column(created_at, TIME),
    column(expires_at, TIME),
    column(starts_at, TIME),
    column(custom, BOOLEAN),
    column(by_admin, BOOLEAN),
    column(max_uses, INTEGER),
    column(uses, INTEGER),
    column(password, TEXT),
    column(title, TEXT),
    column(target, TEXT),
    column(redirect, INTEGER),
    column(forward_query, BOOLEAN),
    column(forward_path, BOOLEAN),
    column(rules, TEXT),
    column(tags, JSON),
    column(visibility, LETTER),
    column(media, LETTER),
    column(encrypted, BOOLEAN),
    column(size, INTEGER),
    column(filename, TEXT),
    column(language, TEXT),
    column(content, BYTES),
    column(body, TEXT),
    column(gzip_size, INTEGER),

    column(request, BYTES),
    column(token, BYTES),
    column(hosts, TEXT),
    column(announce, BOOLEAN),
    column(scan, BOOLEAN),
};


static const struct {
    int64_t     letter;
    const char *name;
} visibilities[] = {
    { PASTE_PUBLIC, "public" },
    { PASTE_PRIVATE, "private" },
    { PASTE_FRIENDS, "friends" },
    { PASTE_UNLISTED, "unlisted" },
};


static unsigned char *
put(unsigned char *p, uint64_t value, size_t size)
{
    value = htole64(value);
    memcpy(p, &value, size);

    return p + size;
}


static uint64_t
take(const unsigned char **p, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, *p, size);
    *p += size;

    return le64toh(value);
}


bool
paste_column_is_set(const paste_item_t *item, const paste_column_t *column)
{
    return paste_column_is_string(column)
               ? paste_column_string(item, column)->len != 0
               : *paste_column_number(item, column) != 0;
}


size_t
paste_item_encoded_size(const paste_item_t *item)
{
    size_t                size = HEADER_LEN;
    const paste_column_t *column;

    for (column = paste_columns; column < paste_columns + PASTE_READ_COLUMNS;
         column++)
    {
        if (paste_column_is_set(item, column)) {
            size += paste_column_is_string(column)
                        ? 4 + paste_column_string(item, column)->len
                        : 8;
        }
    }

    return size;
}


void
paste_item_encode(unsigned char *buf, const paste_item_t *item,
                  const paste_stamp_t *stamp)
{
    size_t                i;
    uint32_t              set = 0;
    unsigned char        *p = buf + HEADER_LEN;
    const paste_str_t    *string;
    const paste_column_t *column;

    for (i = 0; i < PASTE_READ_COLUMNS; i++) {
        column = &paste_columns[i];

        if (!paste_column_is_set(item, column)) {
            continue;
        }

        set |= (uint32_t) 1 << i;

        if (paste_column_is_string(column)) {
            string = paste_column_string(item, column);

            p = put(p, string->len, 4);
            memcpy(p, string->data, string->len);
            p += string->len;

        } else {
            p = put(p, *paste_column_number(item, column), 8);
        }
    }

    put(put(put(buf, stamp->position, 8), stamp->deadline, 8), set, 4);
}


bool
paste_item_decode(paste_str_t value, paste_item_t *item, paste_stamp_t *stamp)
{
    size_t                len;
    uint32_t              set;
    const unsigned char  *p = value.data, *end;
    const paste_column_t *column;

    if (value.len < HEADER_LEN) {
        return false;
    }

    end = p + value.len;

    stamp->position = (int64_t) take(&p, 8);
    stamp->deadline = (int64_t) take(&p, 8);
    set = take(&p, 4);

    if (set >> PASTE_READ_COLUMNS) {
        return false;
    }

    memset(item, 0, sizeof(paste_item_t));

    for (/* void */; set != 0; set &= set - 1) {
        column = &paste_columns[__builtin_ctz(set)];

        if (!paste_column_is_string(column)) {
            if (end - p < 8) {
                return false;
            }

            *paste_column_number(item, column) = (int64_t) take(&p, 8);
            continue;
        }

        if (end - p < 4) {
            return false;
        }

        len = take(&p, 4);

        if ((size_t) (end - p) < len) {
            return false;
        }

        *paste_column_string(item, column) = paste_bytes(p, len);
        p += len;
    }

    return p == end;
}


bool
paste_item_is_servable(const paste_item_t *item)
{
    int64_t stored;

    if (item->gone || paste_item_is_guarded(item)) {
        return false;
    }

    if (item->kind == PASTE_LINK) {
        return item->target.len != 0
               && (item->redirect == 0
                   || (item->redirect >= 301 && item->redirect <= 308));
    }

    stored = item->gzip_size ? item->gzip_size : item->size;

    return item->kind == PASTE_PASTE && item->size > 0 && item->gzip_size >= 0
           && item->size < INT64_MAX - item->gzip_size
           && (item->body.len || stored == (int64_t) item->content.len);
}


paste_str_t
paste_key(const paste_pool_t *pool, paste_str_t site, paste_str_t id)
{
    size_t         len = site.len + 1 + id.len;
    unsigned char *key = paste_alloc(pool, len);

    if (key == NULL) {
        return paste_bytes(NULL, 0);
    }

    memcpy(key, site.data, site.len);
    key[site.len] = '/';
    memcpy(key + site.len + 1, id.data, id.len);

    return paste_bytes(key, len);
}


paste_str_t
paste_key_id(paste_str_t key)
{
    (void) paste_str_split(&key, '/');

    return key;
}


const char *
paste_visibility_name(int64_t visibility)
{
    size_t i = 0;

    while (visibilities[i].letter && visibilities[i].letter != visibility) {
        i++;
    }

    return visibilities[i].name;
}


int64_t
paste_visibility_named(paste_str_t name)
{
    size_t i = 0;

    while (visibilities[i].letter && !paste_str_is(name, visibilities[i].name))
    {
        i++;
    }

    return visibilities[i].letter;
}
