/*
 * QR codes as images.
 */

#ifndef PASTE_QR_H
#define PASTE_QR_H


#include "model/str.h"


#define PASTE_QR_MAX 2048 /* bytes of text */


/* Black on white, with a margin.  False when memory runs out.  Thread-safe. */
typedef bool (*paste_qr_pt)(const paste_pool_t *pool, paste_str_t text,
                            paste_str_t *image);

bool paste_qr_svg(const paste_pool_t *pool, paste_str_t text,
                  paste_str_t *image);
bool paste_qr_png(const paste_pool_t *pool, paste_str_t text,
                  paste_str_t *image);


#endif
