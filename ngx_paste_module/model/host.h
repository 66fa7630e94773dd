/*
 * The host of a URL, read as the WHATWG URL Standard has browsers read it.
 */

#ifndef PASTE_HOST_H
#define PASTE_HOST_H


#include "model/str.h"


#define PASTE_HOST_MAX 253


typedef struct {
    paste_str_t ascii;   /* as it was written, or else in punycode */
    paste_str_t reached; /* lower case, decoded, no final dot; IPs canonical */
} paste_host_t;


/* The causes read well after the name of a field that holds a URL. */
bool paste_host_parse(const paste_pool_t *pool, paste_str_t text,
                      paste_host_t *host, paste_error_t *error);


#endif
