/*
 * A line on standard error, if that is a terminal, that says how far we are.
 */

#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H


#include <stddef.h>


/* share is from 0 to 1; negative if it is not known, and then has no bar. */
void progress_show(size_t rows, double share);
void progress_end(void);


#endif
