/*
 * What a paste's bytes are, which decides how they may be served.
 */

#ifndef PASTE_MEDIA_H
#define PASTE_MEDIA_H


#include "model/str.h"


/* The letters are what the database stores. */
typedef enum {
    PASTE_MEDIA_TEXT = 't',  /* valid UTF-8, with or without a stray NUL */
    PASTE_MEDIA_LOOSE = 'l', /* reads as text, but is not valid UTF-8 */
    PASTE_MEDIA_PNG = 'p',
    PASTE_MEDIA_JPEG = 'j',
    PASTE_MEDIA_GIF = 'g',
    PASTE_MEDIA_WEBP = 'w',
    PASTE_MEDIA_BINARY = 'b'
} paste_media_t;


paste_media_t paste_media_sniff(paste_str_t content);

/* A Content-Type that no browser runs. */
paste_str_t paste_media_type(paste_media_t media);

/* A Content-Disposition value; its data is NULL when memory runs out. */
paste_str_t paste_media_disposition(const paste_pool_t *pool, bool download,
                                    paste_str_t filename);

/* False when gzip would save too little, or memory runs out.  Thread-safe. */
bool paste_media_gzip(const paste_pool_t *pool, paste_str_t content,
                      paste_str_t *gzip);


static inline bool
paste_media_is_text(int64_t media)
{
    return media == PASTE_MEDIA_TEXT || media == PASTE_MEDIA_LOOSE;
}


#endif
