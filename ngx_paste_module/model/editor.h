/*
 * The home page's form, whose one box takes both links and pastes.
 */

#ifndef PASTE_EDITOR_H
#define PASTE_EDITOR_H


#include "model/input.h"


extern const paste_field_t paste_editor_fields[];


/*
 * A form, in which "content" has LF for a browser's CRLF.  If that is a lone
 * URL it becomes "target", unless "kind" or the visibility asks for a paste.
 */
json_t *paste_decode_editor(paste_check_t *check, const paste_field_t *fields,
                            paste_input_t *input);


#endif
