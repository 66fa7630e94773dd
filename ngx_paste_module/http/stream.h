/*
 * Sends a paste's bytes a piece at a time, so that a slow client holds no more
 * than one piece.
 */

#ifndef NGX_PASTE_STREAM_H
#define NGX_PASTE_STREAM_H


#include "http/request.h"


typedef struct ngx_paste_stream_s ngx_paste_stream_t;


struct ngx_paste_stream_s {
    ngx_paste_request_t *pr;

    /* The stretch of the body that is still to be sent. */
    off_t offset;
    off_t end;

    /*
     * Sends the header.  It runs once the first bytes have been read, so that a
     * store's failure can still be a 503, and it may narrow the stretch.
     */
    ngx_int_t (*begin)(ngx_paste_stream_t *stream);

    /*
     * Writes what is sent for bytes: at most growth times their length, and
     * four more.  NULL sends them as they are.
     */
    u_char *(*encode)(ngx_paste_stream_t *stream, u_char *out, ngx_str_t bytes);
    size_t growth;

    ngx_str_t head; /* sent before the bytes, and after them */
    ngx_str_t tail;

    unsigned probe : 1;  /* the first bytes may well not be wanted */
    unsigned large : 1;  /* it reads whole chunks */
    unsigned cached : 1; /* through the memory tier */

    ngx_str_t  unsent; /* read, and not yet encoded */
    ngx_str_t  chunk;  /* the buffers for those, and for the piece */
    u_char    *piece;
    ngx_msec_t held_at;
};


ngx_int_t ngx_paste_stream(ngx_paste_stream_t *stream);


#endif
