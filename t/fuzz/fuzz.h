/*
 * What fuzzers share.  Each defines fuzz(), and says what must hold.
 */

#ifndef FUZZ_H
#define FUZZ_H


#include <assert.h>

#include "../unit/support.h"


static void fuzz(paste_str_t input);


int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz(paste_bytes(data, size));
    pool_reset();

    return 0;
}


/* A copy, so that a read past its end is seen. */
static inline paste_str_t
take_line(paste_str_t *input)
{
    paste_str_t    line = paste_str_split(input, '\n');
    unsigned char *copy = paste_alloc(&pool, line.len);

    paste_append(copy, line);

    return paste_bytes(copy, line.len);
}


static inline bool
is_visible(paste_str_t s)
{
    while (s.len && s.data[s.len - 1] > ' ' && s.data[s.len - 1] < 0x7f) {
        s.len--;
    }

    return s.len == 0;
}


#endif
