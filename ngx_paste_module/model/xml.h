/*
 * A JSON object as an XML document, for protocols that answer in either.
 */

#ifndef PASTE_XML_H
#define PASTE_XML_H


#include <jansson.h>

#include "model/str.h"


/*
 * The members, whose names are ours, are strings, integers and objects of
 * those.  data is NULL when memory runs out.
 */
paste_str_t paste_xml_dump(const paste_pool_t *pool, const char *root,
                           json_t *object);


#endif
