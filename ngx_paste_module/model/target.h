/*
 * Link targets: checked and minimally encoded, never rebuilt.
 */

#ifndef PASTE_TARGET_H
#define PASTE_TARGET_H


#include "model/str.h"


#define PASTE_TARGET_MAX 16384

/* A visitor's parameters beyond these are not forwarded. */
#define PASTE_FORWARD_MAX_PARAMS 256


typedef struct {
    paste_str_t url;  /* the Location value: printable ASCII, no spaces */
    paste_str_t host; /* as a browser reaches it: lower case, decoded, IPs in
                         canonical form, no final dot; empty for mailto: */
} paste_target_t;


/* schemes is lower case and space-separated: "http https". */
bool paste_target_check(const paste_pool_t *pool, paste_str_t input,
                        paste_str_t schemes, paste_target_t *target,
                        paste_error_t *error);

/* False for a malformed name, and for javascript, data, file and the like. */
bool paste_target_scheme_is_safe(paste_str_t scheme);

/*
 * Whether a browser that follows url arrives under base, over http or https.
 * base ends in a slash; rest is the path below it, decoded and normalised.
 */
bool paste_target_is_under(const paste_pool_t *pool, paste_str_t url,
                           paste_str_t base, paste_str_t *rest);

/*
 * Appends a visitor's path (decoded) to url's path, and the visitor's query
 * (as sent) to its query, where stored parameters win.  Either may be empty.
 * The result cannot leave url's host or climb above its path.  Its data is
 * NULL when memory runs out.
 */
paste_str_t paste_target_forward(const paste_pool_t *pool, paste_str_t url,
                                 paste_str_t path, paste_str_t query);


#endif
