/*
 * Dates and counts, as other programs and spreadsheets spell them.  Each parser
 * gives NULL, or what is wrong with the text, which ends in a NUL.
 */

#ifndef CLI_SPELLING_H
#define CLI_SPELLING_H


#include "support.h"


/* order is "dmy", "mdy" or NULL; zone is NULL for UTC. */
void spelling_set(const char *order, const char *zone);

/* *ms is 0 for a date that stands for none. */
const char *spelling_date(const char *text, int64_t *ms);

const char *spelling_count(const char *text, int64_t *count);


#endif
