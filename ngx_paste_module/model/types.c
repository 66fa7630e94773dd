/*
 * The types of fields.  A form has only strings, so there numbers and booleans
 * are spelt out; in JSON they must have their own types.  A value that is in
 * its stored form already is shared with the input, not copied.
 */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/clock.h"
#include "model/field.h"
#include "model/slug.h"
#include "model/target.h"


#define STRING_SCHEMA "{\"type\":\"string\"}"


static bool
get_string(paste_check_t *check, const json_t *value, paste_str_t *s)
{
    *s = paste_json_bytes(value);

    return json_is_string(value)
           || paste_invalid(check->error, "must be a string");
}


static bool
get_sized(paste_check_t *check, const paste_field_t *field, const json_t *value,
          paste_str_t *s)
{
    bool    too_short;
    int64_t max;

    if (!get_string(check, value, s)) {
        return false;
    }

    max = field->max ? field->max : PASTE_TEXT_MAX;
    too_short = (int64_t) s->len < field->min;

    if (!too_short && (int64_t) s->len <= max) {
        return true;
    }

    if (s->len == 0) {
        return paste_invalid(check->error, "is empty");
    }

    return paste_invalid(
        check->error, paste_format(check->pool, "is %s than %" PRId64 " bytes",
                                   too_short ? "shorter" : "longer",
                                   too_short ? field->min : max));
}


static bool
is_printable(paste_check_t *check, paste_str_t s, const char *controls)
{
    size_t        i;
    unsigned char c;

    for (i = 0; i < s.len; i++) {
        c = s.data[i];

        if ((c < ' ' || c == 0x7f) && !paste_is_one_of(c, controls)) {
            return paste_invalid(check->error, c == '\n' || c == '\r'
                                                   ? "must be one line"
                                                   : "has a control character");
        }
    }

    return paste_str_is_utf8(s)
           || paste_invalid(check->error, "is not valid UTF-8");
}


static json_t *
check_text(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    paste_str_t s;

    return get_sized(check, field, value, &s) && is_printable(check, s, "\t")
               ? json_incref(value)
               : NULL;
}

const paste_type_t paste_type_text = { check_text, STRING_SCHEMA };


static json_t *
check_prose(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    paste_str_t s;

    return get_sized(check, field, value, &s)
                   && is_printable(check, s, "\t\r\n")
               ? json_incref(value)
               : NULL;
}

const paste_type_t paste_type_prose = { check_prose, STRING_SCHEMA };


static json_t *
check_secret(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    paste_str_t s;

    return get_sized(check, field, value, &s) ? json_incref(value) : NULL;
}

const paste_type_t paste_type_secret = {
    check_secret, "{\"type\":\"string\",\"format\":\"password\"}"
};


static json_t *
check_word(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    paste_str_t s;

    if (!get_sized(check, field, value, &s)) {
        return NULL;
    }

    if (!paste_str_is_word(s, "-_+#.")) {
        return paste_check_refuse(
            check, "may hold only ASCII letters, digits and - _ + # .");
    }

    return json_incref(value);
}

const paste_type_t paste_type_word = {
    check_word, "{\"type\":\"string\",\"pattern\":\"^[-_+#.A-Za-z0-9]*$\"}"
};


static json_t *
check_choice(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    if (!paste_str_is_listed(paste_json_bytes(value),
                             paste_cstr(field->choices))) {
        return paste_check_refuse(
            check,
            paste_format(check->pool, "must be one of: %s", field->choices));
    }

    return json_incref(value);
}

const paste_type_t paste_type_choice = { check_choice, STRING_SCHEMA };


static json_t *
check_boolean(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    static const char *const words[] = { "false", "true", "0",  "1",
                                         "off",   "on",   "no", "yes" };
    size_t                   i;

    if (json_is_boolean(value)) {
        return value;
    }

    for (i = 0; check->form && i < paste_countof(words); i++) {
        if (paste_str_is(paste_json_bytes(value), words[i])) {
            return json_boolean(i % 2);
        }
    }

    return paste_check_refuse(check, "must be true or false");
}

const paste_type_t paste_type_boolean = { check_boolean,
                                          "{\"type\":\"boolean\"}" };


static bool
get_integer(paste_check_t *check, const json_t *value, int64_t *number)
{
    bool        negative;
    paste_str_t s;

    if (json_is_integer(value)) {
        *number = json_integer_value(value);
        return true;
    }

    s = paste_json_bytes(value);
    negative = paste_str_starts(s, paste_str("-"));

    if (!check->form || !paste_str_number(paste_str_skip(s, negative), number))
    {
        return false;
    }

    *number = negative ? -*number : *number;

    return true;
}


static json_t *
check_integer(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    int64_t number, max;

    max = field->max ? field->max : PASTE_INTEGER_MAX;

    if (!get_integer(check, value, &number) || number < field->min
        || number > max) {
        return paste_check_refuse(
            check,
            paste_format(check->pool,
                         "must be a whole number from %" PRId64 " to %" PRId64,
                         field->min, max));
    }

    return paste_check_made(check, json_integer(number));
}

const paste_type_t paste_type_integer = { check_integer,
                                          "{\"type\":\"integer\"}" };


static json_t *
check_redirect(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    int64_t code;

    if (!get_integer(check, value, &code)
        || (code != 301 && code != 302 && code != 307 && code != 308))
    {
        return paste_check_refuse(check, "must be 301, 302, 307 or 308");
    }

    return paste_check_made(check, json_integer(code));
}

const paste_type_t paste_type_redirect = {
    check_redirect, "{\"type\":\"integer\",\"enum\":[301,302,307,308]}"
};


static json_t *
check_duration(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    char        digits[sizeof("-9223372036854775808")];
    int64_t     ms;
    paste_str_t s;

    s = paste_json_bytes(value);

    if (json_is_integer(value)) {
        (void) snprintf(digits, sizeof(digits), "%" JSON_INTEGER_FORMAT,
                        json_integer_value(value));
        s = paste_cstr(digits);
    }

    return paste_duration_parse(s, &ms, check->error)
               ? paste_check_made(check, json_integer(ms))
               : NULL;
}

const paste_type_t paste_type_duration = {
    check_duration,
    "{\"oneOf\":[{\"type\":\"integer\",\"minimum\":1},{\"type\":\"string\","
    "\"pattern\":\"^([0-9]+(s|m|h|d|w|mo|y)?|never)$\"}]}"
};


static json_t *
check_time(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    int64_t ms;

    return paste_time_parse(paste_json_bytes(value), &ms, check->error)
               ? paste_check_made(check, json_integer(ms))
               : NULL;
}

const paste_type_t paste_type_time = {
    check_time, "{\"type\":\"string\",\"format\":\"date-time\"}"
};


static json_t *
check_slug(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    paste_str_t s;

    if (!get_string(check, value, &s) || !paste_slug_check(s, check->error)) {
        return NULL;
    }

    if (check->policy->is_reserved(s)) {
        return paste_check_refuse(check, "is reserved as the name of a route");
    }

    return json_incref(value);
}

const paste_type_t paste_type_slug = {
    check_slug, "{\"type\":\"string\",\"minLength\":1,\"maxLength\":64}"
};


static bool
is_short_link(paste_check_t *check, paste_str_t url)
{
    paste_str_t           path, id, rest;
    const paste_policy_t *policy = check->policy;

    if (!paste_target_is_under(check->pool, url, policy->base_url, &path)
        || !paste_slug_split(check->pool, path, &id, &rest)
        || policy->is_reserved(id))
    {
        return false;
    }

    /* Beside a site, "blog/post" and "logo.png" are taken to be the site's. */
    return !policy->fallthrough || paste_slug_is_punctuation(rest);
}


static json_t *
check_target(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    paste_str_t    s;
    paste_target_t target;

    if (!get_string(check, value, &s)
        || !paste_target_check(check->pool, s, check->policy->schemes, &target,
                               check->error))
    {
        return NULL;
    }

    if (is_short_link(check, target.url)) {
        return paste_check_refuse(check, "is one of our own short links");
    }

    if (!paste_check_host(check, target.host)) {
        return NULL;
    }

    return paste_str_equal(s, target.url)
               ? json_incref(value)
               : paste_check_made(check, paste_json_string(target.url));
}

const paste_type_t paste_type_target = {
    check_target, "{\"type\":\"string\",\"minLength\":1,\"maxLength\":16384}"
};


static bool
add_tag(paste_check_t *check, json_t *tags, paste_str_t tag)
{
    size_t i;

    tag = paste_str_trim(tag);

    if (tag.len == 0) {
        return true;
    }

    if (tag.len > PASTE_TAG_MAX) {
        return paste_invalid(check->error, "has a tag of more than 255 bytes");
    }

    for (i = 0; i < json_array_size(tags); i++) {
        if (paste_str_equal(tag, paste_json_bytes(json_array_get(tags, i)))) {
            return true;
        }
    }

    if (i == PASTE_TAGS_MAX) {
        return paste_invalid(check->error, "has more than 64 tags");
    }

    return is_printable(check, tag, "")
           && (json_array_append_new(tags, paste_json_string(tag)) == 0
               || paste_no_memory(check->error));
}


static json_t *
check_tags(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    static const char wrong_type[] = "must be an array of strings";

    bool        ok;
    size_t      i;
    json_t     *tags, *tag;
    paste_str_t list;

    if (!json_is_array(value) && !json_is_string(value)) {
        return paste_check_refuse(check, wrong_type);
    }

    tags = paste_check_made(check, json_array());
    ok = tags != NULL;

    for (list = paste_json_bytes(value); ok && list.len; /* void */) {
        ok = add_tag(check, tags, paste_str_split(&list, ','));
    }

    for (i = 0; ok && i < json_array_size(value); i++) {
        tag = json_array_get(value, i);
        ok = json_is_string(tag) ? add_tag(check, tags, paste_json_bytes(tag))
                                 : paste_invalid(check->error, wrong_type);
    }

    if (!ok) {
        json_decref(tags);
        return NULL;
    }

    return tags;
}

const paste_type_t paste_type_tags = {
    check_tags,
    "{\"oneOf\":[{\"type\":\"array\",\"maxItems\":64,\"items\":" STRING_SCHEMA
    "}," STRING_SCHEMA "]}"
};


static json_t *
check_content(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    paste_str_t s;

    return get_string(check, value, &s) && paste_check_size(check, s.len)
               ? json_incref(value)
               : NULL;
}

const paste_type_t paste_type_content = {
    check_content, "{\"type\":\"string\",\"minLength\":1}"
};


/* In either alphabet; -1 for any other byte. */
static int
base64_digit(unsigned char c)
{
    if (paste_is_letter(c)) {
        return (c & 0x1f) - 1 + (c & 0x20 ? 26 : 0);
    }

    if (paste_is_digit(c)) {
        return c - '0' + 52;
    }

    return c == '+' || c == '-' ? 62 : c == '/' || c == '_' ? 63 : -1;
}


/*
 * Takes line breaks, as base64(1) writes them, and does without padding.
 * OpenSSL's decoder would stop at a "-" and report success.
 */
static bool
base64_decode(paste_str_t s, paste_str_t *out)
{
    int      digit;
    size_t   i;
    unsigned bits, count, padding;

    s = paste_str_trim(s);

    for (padding = 0; s.len && s.data[s.len - 1] == '='; padding++) {
        s.len--;
    }

    for (bits = count = 0, i = 0; i < s.len; i++) {
        digit = base64_digit(s.data[i]);

        if (digit < 0) {
            if (s.data[i] == '\n' || s.data[i] == '\r') {
                continue;
            }

            return false;
        }

        bits = bits << 6 | digit;
        count += 6;

        if (count >= 8) {
            count -= 8;
            out->data[out->len++] = bits >> count;
        }
    }

    return count != 6 && (padding == 0 || padding == count / 2);
}


static json_t *
check_base64(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    paste_str_t s, bytes;

    if (!get_string(check, value, &s)) {
        return NULL;
    }

    /* Not from the pool, which would keep it beside jansson's copy. */
    bytes = paste_bytes(malloc(s.len / 4 * 3 + 3), 0);
    if (bytes.data == NULL) {
        return paste_check_made(check, NULL);
    }

    if (!base64_decode(s, &bytes)) {
        value = paste_check_refuse(check, "is not valid base64");

    } else if (!paste_check_size(check, bytes.len)) {
        value = NULL;

    } else {
        value = paste_check_made(check, paste_json_string(bytes));
    }

    free(bytes.data);

    return value;
}

const paste_type_t paste_type_base64 = {
    check_base64, "{\"type\":\"string\",\"contentEncoding\":\"base64\"}"
};


static json_t *
check_ignored(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    return json_null();
}

const paste_type_t paste_type_ignored = { check_ignored, "{}" };
