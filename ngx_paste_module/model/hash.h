/*
 * The hash for tables in memory.  It is fast, not cryptographic.
 */

#ifndef PASTE_HASH_H
#define PASTE_HASH_H


#define XXH_INLINE_ALL
#include <xxhash.h>

#include "model/str.h"


static inline uint64_t
paste_hash(paste_str_t s, uint64_t seed)
{
    return XXH3_64bits_withSeed(s.data, s.len, seed);
}


#endif
