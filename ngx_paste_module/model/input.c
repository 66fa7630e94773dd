/*
 * The general decoders.  No error quotes a value, which could be a secret.
 */

#include "model/input.h"
#include "model/parse.h"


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

    return paste_json_parse(check->pool, input->body, check->error);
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
