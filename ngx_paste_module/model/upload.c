/*
 * Uploads: see upload.h.
 */

#include "model/upload.h"


/* Room for the longest name of a field, percent-encoded. */
#define ENCODED_NAME_MAX 64


static bool
take_content(paste_check_t *check, paste_input_t *input, paste_str_t content,
             const char *name)
{
    if (input->content.data != NULL) {
        paste_invalid(check->error, "is a second paste in one request");

    } else if (paste_check_size(check, content.len)) {
        input->content = content;
        return true;
    }

    check->error->field = name;

    return false;
}


static json_t *
decode(paste_check_t *check, const paste_field_t *fields, paste_input_t *input,
       bool raw)
{
    size_t               i;
    paste_form_t         form;
    paste_form_field_t  *given;
    const paste_field_t *field;

    form.count = 0;

    if (!paste_form_urlencoded(check->pool, input->query, &form, check->error)
        || (!raw && !paste_input_form(check, input, &form)))
    {
        return NULL;
    }

    if (raw && input->body.len
        && !take_content(check, input, input->body, "content"))
    {
        return NULL;
    }

    for (i = 0; i < form.count; i++) {
        given = &form.fields[i];
        field = paste_field_find(fields, given->name);

        if (field == NULL || field->type != &paste_type_content
            || given->value.len == 0)
        {
            continue;
        }

        if (!take_content(check, input, given->value, field->name)) {
            return NULL;
        }

        /* A blank field is one not given, but its file name still counts. */
        given->value.len = 0;
    }

    return paste_input_object(check, fields, &form);
}


json_t *
paste_decode_raw(paste_check_t *check, const paste_field_t *fields,
                 paste_input_t *input)
{
    return decode(check, fields, input, true);
}


json_t *
paste_decode_upload(paste_check_t *check, const paste_field_t *fields,
                    paste_input_t *input)
{
    return decode(check, fields, input,
                  !paste_form_is_multipart(input->content_type));
}


static bool
is_form(const paste_field_t *fields, paste_str_t body)
{
    size_t        count;
    paste_str_t   rest, pair, name;
    unsigned char decoded[ENCODED_NAME_MAX];

    for (rest = body, count = 0; rest.len; count++) {
        pair = paste_str_split(&rest, '&');
        name = paste_str_split(&pair, '=');

        if (name.len > sizeof(decoded) || count == PASTE_FORM_MAX_FIELDS) {
            return false;
        }

        name = paste_bytes(decoded,
                           paste_percent_decode(decoded, name, true) - decoded);

        if (paste_field_find(fields, name) == NULL) {
            return false;
        }
    }

    return body.len != 0 && memchr(body.data, '=', body.len) != NULL
           && memchr(body.data, '\n', body.len) == NULL
           && memchr(body.data, '\r', body.len) == NULL;
}


json_t *
paste_decode_terminal(paste_check_t *check, const paste_field_t *fields,
                      paste_input_t *input)
{
    if (paste_form_is_urlencoded(input->content_type)
        && is_form(fields, input->body))
    {
        return decode(check, fields, input, false);
    }

    return paste_decode_upload(check, fields, input);
}
