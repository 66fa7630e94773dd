/*
 * Snowflakes: see snowflake.h.  Stored ids depend on every detail here.
 */

#include <endian.h>

#include "model/snowflake.h"


#define EPOCH        1577836800000LL /* 2020 */
#define COUNTER_BITS 12
#define NODE_BITS    10

/* Of a Feistel network, which is a permutation whatever its round function. */
#define ROUNDS 4

/* paste_base62() spells a word in up to 8 digits, which hold 47 bits. */
#define LOW_RANGE 218340105584896ULL /* 62^8 */


/* A count that overflows carries into the time, which then runs ahead. */

uint64_t
paste_snowflake_next(paste_snowflake_clock_t *clock, unsigned node, int64_t now)
{
    uint64_t least, last, next;

    least = now > EPOCH ? (uint64_t) (now - EPOCH) << COUNTER_BITS : 0;
    last = *clock;

    do {
        next = last < least ? least : last + 1;
    } while (!atomic_compare_exchange_weak(clock, &last, next));

    return next << NODE_BITS | node;
}


static bool
scramble(paste_minter_t *minter, unsigned char round, uint64_t value,
         unsigned char hash[PASTE_HASH_LEN])
{
    struct {
        uint64_t      value;
        unsigned char round;
    } input = { htobe64(value), round };

    paste_str_t part = paste_bytes(&input, sizeof(uint64_t) + 1);

    return paste_minter_hash(minter, &part, 1, hash);
}


bool
paste_snowflake_id(paste_minter_t *minter, uint64_t snowflake,
                   unsigned char *id, size_t len)
{
    uint32_t      mask;
    uint64_t      words[PASTE_HASH_LEN / sizeof(uint64_t)] = { 0 };
    unsigned char round, hash[PASTE_HASH_LEN];

    for (round = 0; round < ROUNDS; round++) {

        if (!scramble(minter, round, (uint32_t) snowflake, hash)) {
            return false;
        }

        memcpy(&mask, hash, sizeof(mask));
        snowflake = snowflake << 32 | (snowflake >> 32 ^ be32toh(mask));
    }

    words[0] = htobe64(snowflake % LOW_RANGE);
    words[1] = htobe64(snowflake / LOW_RANGE);

    paste_base62(id, PASTE_SNOWFLAKE_LEN, (unsigned char *) words);

    if (len > PASTE_SNOWFLAKE_LEN) {

        if (!scramble(minter, ROUNDS, snowflake, hash)) {
            return false;
        }

        paste_base62(id + PASTE_SNOWFLAKE_LEN, len - PASTE_SNOWFLAKE_LEN, hash);
    }

    return true;
}
