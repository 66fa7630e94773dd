/*
 * A query line, a Content-Type line and a body, through each decoder and the
 * validator.  An error can always be shown as text.
 */

#include "fuzz.h"
#include "model/draft.h"
#include "model/upload.h"


static const paste_field_t fields[] = {
    { "file", &paste_type_content },
    { "base64", &paste_type_base64, .as = "file" },
    { "target", &paste_type_target },
    { "text", &paste_type_prose },
    { .include = paste_common_fields },
    { .include = paste_link_options },
    { .include = paste_paste_options },
    { 0 },
};


static void
run(paste_decode_pt decode, paste_input_t input)
{
    json_t       *decoded, *args;
    paste_error_t error = { 0 };
    paste_check_t check = { &pool, &POLICY, &error };

    decoded = decode(&check, fields, &input);
    args = decoded ? paste_fields_check(&check, fields, decoded) : NULL;

    if (args == NULL) {
        assert(error.status == 400 || error.status == 413);
        assert(paste_str_is_text(paste_cstr(error.cause)));
        assert(!error.field || paste_str_is_text(paste_cstr(error.field)));
    }

    assert(paste_str_is_text(paste_arg_str(args, "title")));
    assert(paste_str_is_text(paste_arg_str(args, "filename")));
    assert(input.content.len <= POLICY.max_size);

    json_decref(args);
    json_decref(decoded);
}


static void
fuzz(paste_str_t input)
{
    paste_input_t request = { 0 };

    request.query = take_line(&input);
    request.content_type = take_line(&input);
    request.body = input;

    run(paste_decode_json, request);
    run(paste_decode_form, request);
    run(paste_decode_terminal, request);
}
