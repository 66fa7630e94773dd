/*
 * Requests to the server, over one connection.
 */

#ifndef CLI_CLIENT_H
#define CLI_CLIENT_H


#include "command.h"


typedef struct {
    const char *method;
    const char *path;   /* below the mount, encoded */
    json_t     *fields; /* the query of a GET or DELETE, else the body */
    const char *header;
    FILE       *sink;       /* takes the body of a success */
    bool        repeatable; /* so a server in trouble is waited for */
} request_t;


void client_open(const char *url, const char *config);

/* Gives the answer's status; fails if there is no answer. */
long client_send(const request_t *request);

/* These two are about the last answer. */
const char *client_complaint(void);
json_t     *client_json(void); /* new; fails unless it is a success in JSON */

/* The same in one step. */
json_t *client_call(const char *method, const char *path, json_t *fields);

/* In scratch. */
const char *client_escape(paste_str_t segment);

/* The id of an operand, which may be an item's URL. */
paste_str_t client_id(const char *operand);


/*
 * Prints the space-separated members of object with tabs between them, or under
 * --json all of it.  Takes object over.
 */
void show(const invocation_t *call, json_t *object, const char *members);

/* The same for the items of a list, up to most; gives how many there were. */
int64_t show_list(const invocation_t *call, const char *path,
                  const char *members, int64_t most);


#endif
