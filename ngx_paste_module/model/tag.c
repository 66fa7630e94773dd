/*
 * A tag is a hash, since CDNs limit a tag's length and alphabet.  Two keys that
 * share one cost each other a needless purge and nothing else.  The hash must
 * never change: caches hold tags from before an upgrade.
 */

#include "model/tag.h"

#include "model/hash.h"


paste_str_t
paste_cache_tag(const paste_pool_t *pool, paste_str_t key)
{
    size_t      i;
    uint64_t    hash = paste_hash(key, 0);
    paste_str_t tag = paste_bytes(paste_alloc(pool, PASTE_TAG_LEN), 0);

    if (tag.data == NULL) {
        return tag;
    }

    tag.len = paste_append(tag.data, paste_str("paste-")) - tag.data;

    for (i = 0; i < 16; i++, hash <<= 4) {
        tag.data[tag.len++] = "0123456789abcdef"[hash >> 60];
    }

    return tag;
}
