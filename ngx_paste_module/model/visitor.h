/*
 * What a request's headers say about whoever follows a link.
 */

#ifndef PASTE_VISITOR_H
#define PASTE_VISITOR_H


#include "model/str.h"


#define PASTE_REFERRER_MAX 253


typedef enum {
    PASTE_DEVICE_OTHER = 0, /* curl, libraries, no User-Agent */
    PASTE_DEVICE_DESKTOP,
    PASTE_DEVICE_ANDROID,
    PASTE_DEVICE_IOS,
    PASTE_DEVICE_BOT /* crawlers, chat previews, mail scanners */
} paste_device_t;


/* Header values as sent: any bytes, any of them empty. */
typedef struct {
    paste_str_t agent;
    paste_str_t referrer;
    paste_str_t languages;
    paste_str_t country;
} paste_visitor_t;


paste_device_t paste_visitor_device(paste_str_t agent);
const char    *paste_device_name(paste_device_t device);

/* The referrer's host in lower-case ASCII, in buf; empty if it has none. */
paste_str_t paste_visitor_referrer(unsigned char buf[PASTE_REFERRER_MAX],
                                   paste_str_t   referrer);


#endif
