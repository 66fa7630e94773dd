/*
 * Times and durations stay in range, and a time reads back as it was written.
 */

#include "fuzz.h"
#include "model/clock.h"


static void
fuzz(paste_str_t input)
{
    int64_t       ms, again;
    paste_error_t error;
    unsigned char buf[PASTE_TIME_LEN];

    if (paste_duration_parse(input, &ms, &error)) {
        assert(ms == PASTE_NEVER || (ms > 0 && ms <= PASTE_DURATION_MAX));
    }

    if (paste_time_parse(input, &ms, &error)) {
        assert(paste_time_parse(paste_time_format(buf, ms), &again, &error));
        assert(ms == again);
    }
}
