/*
 * What pastectl keeps in the user's home: its settings, and delete tokens.
 */

#ifndef CLI_SETTINGS_H
#define CLI_SETTINGS_H


#include "support.h"


typedef struct {
    char *url; /* ends in a slash */
    char *key; /* may be NULL */
} settings_t;


extern settings_t settings;


/* Both are from the command line, and may be NULL. */
void settings_load(const char *url, const char *path);

/* Keeps what deleting needs of the answer to a create, if it has a token. */
void receipt_save(json_t *created);

/* That answer as a new object; or NULL. */
json_t *receipt_load(paste_str_t id);
void    receipt_forget(paste_str_t id);


#endif
