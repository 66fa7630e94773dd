/*
 * Times and durations as users write them.  Both are held in milliseconds,
 * times since the Unix epoch.
 */

#ifndef PASTE_CLOCK_H
#define PASTE_CLOCK_H


#include "model/str.h"


#define PASTE_NEVER        INT64_MAX
#define PASTE_DURATION_MAX (1000 * 365 * 86400000LL)
#define PASTE_TIME_LEN     (sizeof("2000-01-01T00:00:00.000Z") - 1)


/* "600", "30s", "10m", "1h", "1d", "1w", "1mo", "1y" or "never"; above 0. */
bool paste_duration_parse(paste_str_t text, int64_t *ms, paste_error_t *error);

/* RFC 3339, after 1970 and before 10000. */
bool paste_time_parse(paste_str_t text, int64_t *ms, paste_error_t *error);

/* RFC 3339 in UTC, with a fraction only where it is not zero. */
paste_str_t paste_time_format(unsigned char buf[PASTE_TIME_LEN], int64_t ms);


#endif
