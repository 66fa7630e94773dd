/*
 * The general decoders.  No error quotes a value, which could be a secret.
 */

#include "model/input.h"


/* Counts brackets and commas outside strings, which is near enough. */
static bool
has_too_many_values(paste_str_t text)
{
    bool          quoted;
    size_t        i, count;
    unsigned char c;

    if (text.len <= PASTE_JSON_MAX_VALUES) {
        return false;
    }

    quoted = false;
    count = 0;

    for (i = 0; i < text.len; i++) {
        c = text.data[i];

        if (c == '"') {
            quoted = !quoted;

        } else if (quoted) {
            i += c == '\\';

        } else {
            count += c == ',' || c == '[' || c == '{';
        }
    }

    return count > PASTE_JSON_MAX_VALUES;
}


/* jansson's own messages quote the text. */
static const char *
json_cause(const json_error_t *failure)
{
    switch (json_error_code(failure)) {

    case json_error_premature_end_of_input:
        return "it ends too soon";

    case json_error_end_of_input_expected:
        return "more follows its end";

    case json_error_invalid_utf8:
        return "invalid UTF-8";

    case json_error_duplicate_key:
        return "a duplicate key";

    case json_error_numeric_overflow:
        return "a number is too large";

    case json_error_stack_overflow:
        return "it is nested too deeply";

    default:
        return "a syntax error";
    }
}


json_t *
paste_input_json(paste_check_t *check, paste_str_t text)
{
    json_t      *value;
    json_error_t failure;

    if (has_too_many_values(text)) {
        paste_refuse(check->error, 413, "the JSON has more than 250000 values");
        return NULL;
    }

    value = json_loadb(text.len ? (const char *) text.data : "", text.len,
                       JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &failure);
    if (value != NULL) {
        return value;
    }

    return paste_check_refuse(
        check,
        paste_format(check->pool, "invalid JSON at line %d, column %d: %s",
                     failure.line, failure.column, json_cause(&failure)));
}


bool
paste_input_form(paste_check_t *check, const paste_input_t *input,
                 paste_form_t *form)
{
    if (input->body.len == 0) {
        return true;
    }

    if (paste_form_is_multipart(input->content_type)) {
        return paste_form_multipart(check->pool, input->content_type,
                                    input->body, form, check->error);
    }

    if (input->content_type.len == 0
        || paste_form_is_urlencoded(input->content_type))
    {
        return paste_form_urlencoded(check->pool, input->body, form,
                                     check->error);
    }

    return paste_invalid(check->error,
                         "the body must be a form, urlencoded or multipart");
}


static json_t *
form_value(const paste_field_t *fields, const paste_form_field_t *given)
{
    const paste_field_t *field;

    /* "?burn" must not pass for a blank, and so be dropped. */
    if (given->value.data == NULL) {
        field = paste_field_find(fields, given->name);

        if (field != NULL && field->type == &paste_type_boolean) {
            return json_true();
        }
    }

    return paste_json_string(given->value);
}


json_t *
paste_input_object(paste_check_t *check, const paste_field_t *fields,
                   const paste_form_t *form)
{
    size_t                    i;
    json_t                   *object;
    const char               *name;
    paste_str_t               filename = { 0, NULL };
    const paste_form_field_t *given;

    check->form = true;

    object = json_object();

    for (i = 0; i < form->count; i++) {
        given = &form->fields[i];
        name = (const char *) given->name.data;

        if (json_object_getn(object, name, given->name.len) != NULL) {
            json_decref(object);
            return paste_check_blame(check, given->name, "is given twice");
        }

        if (json_object_setn_new_nocheck(object, name, given->name.len,
                                         form_value(fields, given)))
        {
            goto failed;
        }

        if (given->filename.len) {
            filename = given->filename;
        }
    }

    /* curl calls its standard input "-". */
    if (filename.len && !paste_str_is(filename, "-")
        && paste_arg_str(object, "filename").len == 0
        && paste_field_find(fields, paste_str("filename")) != NULL
        && json_object_set_new(object, "filename", paste_json_string(filename)))
    {
        goto failed;
    }

    return paste_check_made(check, object);

failed:

    json_decref(object);

    return paste_check_made(check, NULL);
}


json_t *
paste_decode_json(paste_check_t *check, const paste_field_t *fields,
                  paste_input_t *input)
{
    if (input->body.len == 0) {
        return paste_decode_form(check, fields, input);
    }

    if (input->query.len) {
        return paste_check_refuse(
            check, "fields go in the JSON body, not in the query string");
    }

    check->form = false;

    return paste_input_json(check, input->body);
}


json_t *
paste_decode_form(paste_check_t *check, const paste_field_t *fields,
                  paste_input_t *input)
{
    paste_form_t form;

    form.count = 0;

    if (!paste_form_urlencoded(check->pool, input->query, &form, check->error)
        || !paste_input_form(check, input, &form))
    {
        return NULL;
    }

    return paste_input_object(check, fields, &form);
}


json_t *
paste_decode_form_body(paste_check_t *check, const paste_field_t *fields,
                       paste_input_t *input)
{
    paste_input_t body = { .content_type = input->content_type,
                           .body = input->body };

    return paste_decode_form(check, fields, &body);
}
