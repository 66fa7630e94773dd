/*
 * Ids that cannot collide: 42 bits of time, 12 of a counter and 10 of the node,
 * put through a keyed permutation so that one id tells nothing of the next.
 */

#ifndef PASTE_SNOWFLAKE_H
#define PASTE_SNOWFLAKE_H


#include <stdatomic.h>

#include "model/id.h"


#define PASTE_SNOWFLAKE_LEN      11 /* base62 digits for 64 bits */
#define PASTE_SNOWFLAKE_NODE_MAX 1023


/* The last time and count given out; all of a node's workers share one. */
typedef _Atomic uint64_t paste_snowflake_clock_t;


/* Greater than any that this clock has given, whatever now (in ms) says. */
uint64_t paste_snowflake_next(paste_snowflake_clock_t *clock, unsigned node,
                              int64_t now);

/*
 * Spells a snowflake in len letters, from PASTE_SNOWFLAKE_LEN to PASTE_ID_MAX.
 * Letters beyond the least only make the id harder to guess.
 */
bool paste_snowflake_id(paste_minter_t *minter, uint64_t snowflake,
                        unsigned char *id, size_t len);


#endif
