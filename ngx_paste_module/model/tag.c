/*
 * A tag is a hash, since CDNs limit a tag's length and alphabet.  Two keys that
 * share one cost each other a needless purge and nothing else.
 */

#include "model/tag.h"

#include "model/item.h"
#include "model/slug.h"


#define PREFIX "paste-"
#define DIGITS (PASTE_TAG_LEN - (sizeof(PREFIX) - 1))

#define FNV_BASIS 0xcbf29ce484222325
#define FNV_PRIME 0x100000001b3


static uint64_t
fnv1a(uint64_t hash, paste_str_t s)
{
    size_t i;

    for (i = 0; i < s.len; i++) {
        hash = (hash ^ s.data[i]) * FNV_PRIME;
    }

    return hash;
}


paste_str_t
paste_cache_tag(const paste_pool_t *pool, paste_str_t key)
{
    size_t      i;
    uint64_t    hash;
    paste_str_t id, lower, tag;

    tag.len = PASTE_TAG_LEN;
    tag.data = paste_alloc(pool, tag.len);
    if (tag.data == NULL) {
        return paste_bytes(NULL, 0);
    }

    id = paste_key_id(key);

    hash = fnv1a(FNV_BASIS, paste_bytes(key.data, key.len - id.len));
    hash = fnv1a(hash, paste_slug_lower(pool, id, &lower) ? lower : id);

    memcpy(tag.data, PREFIX, sizeof(PREFIX) - 1);

    for (i = 1; i <= DIGITS; i++, hash >>= 4) {
        tag.data[tag.len - i] = "0123456789abcdef"[hash & 0xf];
    }

    return tag;
}
