/*
 * Turns a request's query and body into the object that the validator checks.
 * Each protocol has a decoder; none does I/O, so large bodies are decoded on a
 * thread.
 */

#ifndef PASTE_INPUT_H
#define PASTE_INPUT_H


#include "model/field.h"
#include "model/form.h"


typedef struct {
    paste_str_t query;
    paste_str_t content_type;
    paste_str_t body;

    /*
     * Set by a decoder that finds the paste's bytes in the body as they are,
     * to spare copying them into the object.
     */
    paste_str_t content;
} paste_input_t;


/* Returns a new object (or array), or NULL with check->error. */
typedef json_t *(*paste_decode_pt)(paste_check_t       *check,
                                   const paste_field_t *fields,
                                   paste_input_t       *input);


/*
 * The body as JSON, whatever its Content-Type; without a body, the query.  A
 * query beside a body is refused, since its fields would be ignored.
 */
json_t *paste_decode_json(paste_check_t *check, const paste_field_t *fields,
                          paste_input_t *input);

/*
 * The query plus an urlencoded or multipart body.  A file part's name becomes
 * "filename" where fields has one and none was given.  A repeated field is
 * refused.
 */
json_t *paste_decode_form(paste_check_t *check, const paste_field_t *fields,
                          paste_input_t *input);

/* For reads, whose query is the visitor's own: only a form body. */
json_t *paste_decode_form_body(paste_check_t       *check,
                               const paste_field_t *fields,
                               paste_input_t       *input);


/* What decoders are made of. */

/* Appends the fields of a body that is empty or a form. */
bool paste_input_form(paste_check_t *check, const paste_input_t *input,
                      paste_form_t *form);

json_t *paste_input_object(paste_check_t *check, const paste_field_t *fields,
                           const paste_form_t *form);


#endif
