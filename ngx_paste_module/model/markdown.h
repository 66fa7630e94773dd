/*
 * Markdown as HTML that is safe to put into a page.
 */

#ifndef PASTE_MARKDOWN_H
#define PASTE_MARKDOWN_H


#include "model/str.h"


/*
 * Raw HTML stays text, only http, https and mailto addresses become links, and
 * an image is a link to it, so that showing the result fetches nothing.  False
 * when the result would be out of all proportion, or memory runs out.
 * Thread-safe.
 */
bool paste_markdown(const paste_pool_t *pool, paste_str_t text,
                    paste_str_t *html);


#endif
