/*
 * What every paged list takes: cursor and limit.
 */

#ifndef NGX_PASTE_LISTINGS_H
#define NGX_PASTE_LISTINGS_H


#include "http/route.h"


extern const paste_field_t ngx_paste_page_fields[];


#endif
