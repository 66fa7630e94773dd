/*
 * Checking an object against a table of fields.  The types are in types.c.
 */

#include <unistr.h>

#include "model/field.h"


/* How much of an unknown name an error repeats. */
#define QUOTED_MAX 40


static const char *
stored_name(const paste_field_t *field)
{
    return field->as ? field->as : field->name;
}


const paste_field_t *
paste_field_find(const paste_field_t *fields, paste_str_t name)
{
    const paste_field_t *field, *found;

    if (name.len == 0) {
        return NULL;
    }

    for (field = fields; field->name || field->include; field++) {
        if (field->include != NULL) {
            found = paste_field_find(field->include, name);
            if (found != NULL) {
                return found;
            }

        } else if (field->name[0] == (char) name.data[0]
                   && paste_str_equal(paste_cstr(field->name), name))
        {
            return field;
        }
    }

    return NULL;
}


json_t *
paste_check_refuse(paste_check_t *check, const char *cause)
{
    paste_invalid(check->error, cause);

    return NULL;
}


json_t *
paste_check_made(paste_check_t *check, json_t *value)
{
    if (value == NULL) {
        paste_no_memory(check->error);
    }

    return value;
}


json_t *
paste_check_blame(paste_check_t *check, paste_str_t name, const char *cause)
{
    int           len;
    ucs4_t        c;
    unsigned char quoted[QUOTED_MAX + 4], *p;

    for (p = quoted; name.len && p < quoted + QUOTED_MAX; /* void */) {
        len = u8_mbtoucr(&c, name.data, name.len);

        if (len < 0 || c < ' ' || (c >= 0x7f && c < 0xa0)) {
            len = len < 0 ? 1 : len;
            *p++ = '?';

        } else {
            p = paste_append(p, paste_bytes(name.data, len));
        }

        name = paste_str_skip(name, len);
    }

    check->error->field =
        paste_format(check->pool, "%.*s%s", (int) (p - quoted), quoted,
                     name.len ? "..." : "");

    return paste_check_refuse(check, cause);
}


bool
paste_check_host(paste_check_t *check, paste_str_t host)
{
    paste_str_t hosts;

    hosts = paste_arg_str(check->args, "hosts");

    if (host.len == 0 || paste_str_is_listed(host, hosts)) {
        return true;
    }

    return json_object_set_new_nocheck(
               check->args, "hosts",
               hosts.len ? json_sprintf("%s %.*s", hosts.data, (int) host.len,
                                        host.data)
                         : paste_json_string(host))
               == 0
           || paste_no_memory(check->error);
}


bool
paste_check_size(paste_check_t *check, size_t size)
{
    if (size == 0) {
        return paste_invalid(check->error, "is empty");
    }

    if (size > check->policy->max_size) {
        return paste_refuse(
            check->error, 413,
            paste_format(check->pool, "is larger than the limit of %zu bytes",
                         check->policy->max_size));
    }

    return true;
}


static bool
check_field(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    const char *name;

    if (check->form && json_is_string(value) && json_string_length(value) == 0)
    {
        return true;
    }

    if (!json_is_null(value)) {
        value = field->type->check(check, field, value);
        if (value == NULL) {
            return false;
        }
    }

    if (json_is_null(value) && !(field->flags & PASTE_NULLABLE)) {
        return true;
    }

    name = stored_name(field);

    if (json_object_get(check->args, name) != NULL) {
        json_decref(value);

        return paste_invalid(
            check->error,
            paste_format(check->pool, "is one of two fields that give the %s",
                         name));
    }

    return json_object_set_new_nocheck(check->args, name, value) == 0
           || paste_no_memory(check->error);
}


static const paste_field_t *
find_missing(const paste_field_t *fields, const json_t *args)
{
    const paste_field_t *field, *missing;

    for (field = fields; field->name || field->include; field++) {
        if (field->include != NULL) {
            missing = find_missing(field->include, args);
            if (missing != NULL) {
                return missing;
            }

        } else if ((field->flags & PASTE_REQUIRED)
                   && json_object_get(args, stored_name(field)) == NULL)
        {
            return field;
        }
    }

    return NULL;
}


static bool
check_members(paste_check_t *check, const paste_field_t *fields, json_t *input)
{
    void                *member;
    paste_str_t          name;
    const paste_field_t *field;

    for (member = json_object_iter(input); member != NULL;
         member = json_object_iter_next(input, member))
    {
        name = paste_bytes(json_object_iter_key(member),
                           json_object_iter_key_len(member));

        field = paste_field_find(fields, name);
        if (field == NULL) {
            paste_check_blame(check, name, "is not a known field");
            return false;
        }

        if (!check_field(check, field, json_object_iter_value(member))) {
            check->error->field = field->name;
            return false;
        }
    }

    field = find_missing(fields, check->args);
    if (field != NULL) {
        check->error->field = field->name;
        return paste_invalid(check->error, "is required");
    }

    return true;
}


json_t *
paste_fields_check(paste_check_t *check, const paste_field_t *fields,
                   json_t *input)
{
    if (!json_is_object(input)) {
        check->error->field = NULL;
        return paste_check_refuse(check, "a JSON object is expected");
    }

    check->args = paste_check_made(check, json_object());

    if (check->args != NULL && !check_members(check, fields, input)) {
        json_decref(check->args);
        check->args = NULL;
    }

    return check->args;
}
