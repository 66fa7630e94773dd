/*
 * Decoders for clients that send a paste as the body itself, or as a file.
 * They leave its bytes in input->content, uncopied, and its size checked.
 */

#ifndef PASTE_UPLOAD_H
#define PASTE_UPLOAD_H


#include "model/input.h"


/* The query has the fields, and the body is the paste. */
json_t *paste_decode_raw(paste_check_t *check, const paste_field_t *fields,
                         paste_input_t *input);

/* The same, unless the body is multipart. */
json_t *paste_decode_upload(paste_check_t *check, const paste_field_t *fields,
                            paste_input_t *input);

/*
 * curl labels any body as urlencoded.  Here that is believed only of a single
 * line that sets fields, and no others than these.
 */
json_t *paste_decode_terminal(paste_check_t *check, const paste_field_t *fields,
                              paste_input_t *input);


#endif
