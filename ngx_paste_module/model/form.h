/*
 * Query strings, urlencoded forms and multipart forms.
 */

#ifndef PASTE_FORM_H
#define PASTE_FORM_H


#include "model/str.h"


#define PASTE_FORM_MAX_FIELDS 64


typedef struct {
    paste_str_t name;
    paste_str_t value;    /* any bytes; data is NULL after a name without "=" */
    paste_str_t filename; /* data is NULL unless the part is a file */
} paste_form_field_t;


typedef struct {
    size_t             count;
    paste_form_field_t fields[PASTE_FORM_MAX_FIELDS];
} paste_form_t;


/*
 * Both append to form, whose count the caller sets first.  Its strings may
 * point into the input.
 */
bool paste_form_urlencoded(const paste_pool_t *pool, paste_str_t input,
                           paste_form_t *form, paste_error_t *error);
bool paste_form_multipart(const paste_pool_t *pool, paste_str_t content_type,
                          paste_str_t input, paste_form_t *form,
                          paste_error_t *error);

bool paste_form_is_urlencoded(paste_str_t content_type);
bool paste_form_is_multipart(paste_str_t content_type);


#endif
