/*
 * Failing, and memory.  Running out of it ends the program, so nothing here or
 * in jansson returns NULL for that.
 */

#ifndef CLI_SUPPORT_H
#define CLI_SUPPORT_H


#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/field.h"


#define EXIT_USAGE    2
#define EXIT_REJECTED 3 /* an import left rows out */

#define fail(...)   errx(EXIT_FAILURE, __VA_ARGS__)
#define misuse(...) errx(EXIT_USAGE, __VA_ARGS__)

/* For "%.*s". */
#define printed(s) (int) (s).len, (s).data ? (const char *) (s).data : ""


typedef struct {
    unsigned char *data;
    size_t         len;
    size_t         size;
} buffer_t;

#define buffer_str(buffer) paste_bytes((buffer)->data, (buffer)->len)


/* All that has come from it lasts until scratch_clear(). */
extern const paste_pool_t scratch;

void *scratch_alloc(size_t size);
void  scratch_clear(void);

/* In scratch, with a NUL after it. */
paste_str_t scratch_copy(paste_str_t s);

#define format(...) paste_format(&scratch, __VA_ARGS__)

void *allocate(size_t size);

/* Makes room for more bytes, and returns where they go. */
unsigned char *buffer_reserve(buffer_t *buffer, size_t more);
void           buffer_append(buffer_t *buffer, paste_str_t s);

/* A new JSON string. */
json_t *base64(paste_str_t bytes);

/* Standard input or output for "-"; a new file is for its owner alone. */
FILE *open_input(const char *path);
FILE *open_output(const char *path);

/* Fails if anything that was written has been lost. */
void close_output(FILE *file, const char *path);


#endif
