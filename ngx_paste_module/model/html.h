/*
 * Any bytes as HTML text.
 */

#ifndef PASTE_HTML_H
#define PASTE_HTML_H


#include "model/str.h"


/* The most that one byte can become. */
#define PASTE_HTML_GROWTH 5


/*
 * Writes text so that it is safe between tags and in a quoted attribute, and
 * returns where it ends.  NUL and invalid UTF-8 become U+FFFD; a browser reads
 * all else back as it was, CR included.
 */
unsigned char *paste_html_escape(unsigned char *out, paste_str_t text);

/* The same, and as safe, but it takes the caller's word that text is UTF-8. */
unsigned char *paste_html_escape_utf8(unsigned char *out, paste_str_t text);


#endif
