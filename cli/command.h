/*
 * Commands are tables, from which main.c reads the command line and writes
 * --help.
 */

#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H


#include "support.h"


#define MANY INT32_MAX


typedef enum {
    OPTION_TEXT,   /* or true, if it takes no argument */
    OPTION_FALSE,  /* "no-reuse" gives "reuse": false */
    OPTION_NUMBER, /* above zero */
    OPTION_JSON,
    OPTION_FILE /* "password-file" gives "password": the file's first line */
} option_type_t;


/* A table of these ends with a row of zeros. */
typedef struct {
    const char   *name;
    const char   *letter;   /* NULL if it has no short form */
    const char   *argument; /* as --help calls it; NULL if it takes none */
    const char   *help;
    option_type_t type;
} option_t;


typedef struct {
    json_t *options; /* named as the API's fields are: "expires_in" */
    char  **operands;
    int     count;
    bool    json; /* the server's answers are to be printed as they are */
} invocation_t;


/* So does a table of these. */
typedef struct {
    const char     *name; /* one word or two */
    const char     *operands;
    int             min_operands;
    int             max_operands;
    const char     *summary;
    const option_t *options;

    int (*run)(invocation_t *call); /* gives the exit status */
} command_t;


#define PASSWORD_OPTIONS(help)                                                 \
    { "password", "p", "TEXT", help },                                         \
    {                                                                          \
        "password-file", 0, "FILE", "the same, from a file's first line",      \
            OPTION_FILE                                                        \
    }

/* NULL if it was not given. */
#define option_text(call, name)                                                \
    json_string_value(json_object_get((call)->options, name))


extern const command_t item_commands[];
extern const command_t admin_commands[];
extern const command_t export_commands[];
extern const command_t import_commands[];


#endif
