/*
 * Forms are read as browsers write them.  Nothing is copied that need not be
 * decoded.
 */

#include "model/form.h"


#define BOUNDARY_MAX 200 /* RFC 2046 says 70, which some libraries exceed */


static paste_form_field_t *
add_field(paste_form_t *form, paste_error_t *error)
{
    paste_form_field_t *field;

    if (form->count == PASTE_FORM_MAX_FIELDS) {
        paste_invalid(error, "the form has more than 64 fields");
        return NULL;
    }

    field = &form->fields[form->count++];
    memset(field, 0, sizeof(*field));

    return field;
}


static bool
unescape(const paste_pool_t *pool, paste_str_t *s)
{
    unsigned char *p;

    if (s->len == 0
        || !(memchr(s->data, '%', s->len) || memchr(s->data, '+', s->len)))
    {
        return true;
    }

    p = paste_alloc(pool, s->len);
    if (p == NULL) {
        return false;
    }

    *s = paste_bytes(p, paste_percent_decode(p, *s, true) - p);

    return true;
}


bool
paste_form_urlencoded(const paste_pool_t *pool, paste_str_t input,
                      paste_form_t *form, paste_error_t *error)
{
    paste_str_t         pair, value;
    paste_form_field_t *field;

    while (input.len) {
        pair = paste_str_split(&input, '&');
        if (pair.len == 0) {
            continue;
        }

        field = add_field(form, error);
        if (field == NULL) {
            return false;
        }

        value = pair;
        field->name = paste_str_split(&value, '=');

        if (field->name.len < pair.len) {
            field->value = value;
        }

        if (!unescape(pool, &field->name) || !unescape(pool, &field->value)) {
            return paste_no_memory(error);
        }
    }

    return true;
}


/* Takes a parameter's value off rest: up to a semicolon, or between quotes. */
static paste_str_t
take_value(paste_str_t *rest)
{
    size_t      i;
    paste_str_t value;

    *rest = paste_str_trim(*rest);

    if (!paste_str_starts(*rest, paste_str("\""))) {
        return paste_str_trim(paste_str_split(rest, ';'));
    }

    /* Browsers do not escape backslashes, so the last quote always closes. */
    for (i = 1; i < rest->len && rest->data[i] != '"'; i++) {
        i += rest->data[i] == '\\' && i + 2 < rest->len;
    }

    value = paste_bytes(rest->data + 1, i - 1);

    *rest = paste_str_skip(*rest, i);
    paste_str_split(rest, ';');

    return value;
}


/* Of a header value such as 'form-data; name="a"'; data is NULL if absent. */
static paste_str_t
parameter(paste_str_t header, const char *wanted)
{
    paste_str_t name, value;

    paste_str_split(&header, ';');

    while (header.len) {
        name = paste_str_trim(paste_str_split(&header, '='));
        value = take_value(&header);

        if (paste_str_is(name, wanted)) {
            return value;
        }
    }

    return paste_bytes(NULL, 0);
}


/* A quote is %22 from browsers and curl, and \" from older clients. */
static bool
unquote(const paste_pool_t *pool, paste_str_t *s)
{
    paste_str_t rest;

    rest = *s;

    if (rest.len == 0) {
        return true;
    }

    *s = paste_bytes(paste_alloc(pool, rest.len), 0);
    if (s->data == NULL) {
        return false;
    }

    while (rest.len) {
        if (paste_str_starts(rest, paste_str("%22"))) {
            s->data[s->len++] = '"';
            rest = paste_str_skip(rest, 3);
            continue;
        }

        if (rest.len > 1 && rest.data[0] == '\\'
            && paste_is_one_of(rest.data[1], "\\\""))
        {
            rest = paste_str_skip(rest, 1);
        }

        s->data[s->len++] = rest.data[0];
        rest = paste_str_skip(rest, 1);
    }

    return true;
}


static bool
read_part(const paste_pool_t *pool, paste_str_t part, paste_form_t *form,
          paste_error_t *error)
{
    paste_str_t         line;
    paste_form_field_t *field;

    field = add_field(form, error);
    if (field == NULL) {
        return false;
    }

    while (part.len) {
        line = paste_str_trim(paste_str_split(&part, '\n'));
        if (line.len == 0) {
            break;
        }

        if (paste_str_is(paste_str_split(&line, ':'), "content-disposition")) {
            field->name = parameter(line, "name");
            field->filename = parameter(line, "filename");
        }
    }

    if (field->name.len == 0) {
        return paste_invalid(error, "a part of the multipart body has no name");
    }

    field->value = part;

    return unquote(pool, &field->filename) || paste_no_memory(error);
}


/* Takes the rest of a delimiter's line off input, if that is what it is. */
static bool
ends_delimiter(paste_str_t *input, bool *last)
{
    paste_str_t rest;

    rest = *input;
    *last = paste_str_starts(rest, paste_str("--"));

    while (rest.len && (rest.data[0] == ' ' || rest.data[0] == '\t')) {
        rest = paste_str_skip(rest, 1);
    }

    if (paste_str_starts(rest, paste_str("\r\n"))) {
        *input = paste_str_skip(rest, 2);
        return true;
    }

    return *last;
}


/* Takes what precedes the next delimiter, and that delimiter, off input. */
static bool
take_part(paste_str_t *input, paste_str_t delimiter, paste_str_t *part,
          bool *last)
{
    size_t at;

    part->data = input->data;

    do {
        at = paste_str_find(*input, delimiter);
        if (at == input->len) {
            return false;
        }

        part->len = input->data + at - part->data;
        *input = paste_str_skip(*input, at + delimiter.len);

    } while (!ends_delimiter(input, last));

    return true;
}


bool
paste_form_multipart(const paste_pool_t *pool, paste_str_t content_type,
                     paste_str_t input, paste_form_t *form,
                     paste_error_t *error)
{
    bool          last;
    paste_str_t   boundary, delimiter, first, part;
    unsigned char buf[BOUNDARY_MAX + 4], *p;

    boundary = parameter(content_type, "boundary");

    if (boundary.len == 0 || boundary.len > BOUNDARY_MAX) {
        return paste_invalid(error, "the multipart Content-Type needs a "
                                    "boundary of 1 to 200 characters");
    }

    p = paste_append(paste_append(buf, paste_str("\r\n--")), boundary);
    delimiter = paste_bytes(buf, p - buf);

    /* Without a preamble, no line break precedes the first delimiter. */
    first = paste_str_skip(delimiter, 2);

    if (!take_part(&input, first, &part, &last)) {
        return paste_invalid(error, "the multipart body lacks its boundary");
    }

    while (!last) {
        if (!take_part(&input, delimiter, &part, &last)) {
            return paste_invalid(error, "the multipart body is cut off");
        }

        if (!read_part(pool, part, form, error)) {
            return false;
        }
    }

    return true;
}


static bool
has_type(paste_str_t content_type, const char *type)
{
    return paste_str_is(paste_str_trim(paste_str_split(&content_type, ';')),
                        type);
}


bool
paste_form_is_urlencoded(paste_str_t content_type)
{
    return has_type(content_type, "application/x-www-form-urlencoded");
}


bool
paste_form_is_multipart(paste_str_t content_type)
{
    return has_type(content_type, "multipart/form-data");
}
