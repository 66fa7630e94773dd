/*
 * Progress: see progress.h.  The code that erases the line waits in the buffer
 * of standard error, so that any message takes the line's place.
 */

#include <stdio.h>
#include <unistd.h>

#include "progress.h"


#define BAR   "########################################"
#define WIDTH ((int) sizeof(BAR) - 1)

#define ERASE "\033[K"


void
progress_show(size_t rows, double share)
{
    if (!isatty(STDERR_FILENO)) {
        return;
    }

    if (share >= 0) {
        fprintf(stderr, "[%-*.*s] %3d%%  ", WIDTH, (int) (share * WIDTH), BAR,
                (int) (share * 100));
    }

    fprintf(stderr, "%zu rows\r", rows);
    fflush(stderr);
    fputs(ERASE, stderr);
}


void
progress_end(void)
{
    fflush(stderr);
}
