/*
 * Forms, and the decoders built on them.
 */

#include "expect.h"
#include "model/json.h"
#include "model/parse.h"
#include "model/upload.h"


#define FORM      "application/x-www-form-urlencoded"
#define MULTIPART "Multipart/Form-Data; charset=utf-8; boundary=\"b\""

#define PART(disposition, value)                                               \
    "--b\r\nContent-Disposition: form-data; " disposition "\r\n\r\n" value     \
    "\r\n"


static const paste_field_t fields[] = {
    { "f:1", &paste_type_content },
    { "filename", &paste_type_text },
    { "burn", &paste_type_boolean },
    { 0 },
};

static paste_input_t input;


/* The object as JSON, or the error as "field: cause". */
static const char *
decode(paste_decode_pt decoder, const char *query, const char *type,
       const char *body)
{
    json_t       *object;
    paste_str_t   text;
    paste_error_t error = { 0 };
    paste_check_t check = { &pool, &POLICY, &error };

    input = (paste_input_t){ paste_cstr(query), paste_cstr(type),
                             paste_cstr(body) };

    object = decoder(&check, fields, &input);
    if (object == NULL) {
        return paste_format(&pool, "%u %s: %s", error.status,
                            error.field ? error.field : "-", error.cause);
    }

    text = paste_json_dump(&pool, object);
    json_decref(object);

    return text_of(text);
}


static void
query_and_body_are_one_form(void **state)
{
    assert_string_equal(
        decode(paste_decode_form, "a=1+%2B&&b", FORM, "c=%=&burn"),
        "{\"a\":\"1 +\",\"b\":\"\",\"c\":\"%=\",\"burn\":true}");
    assert_string_equal(decode(paste_decode_form, "a=1", FORM, "a=2"),
                        "400 a: is given twice");
    assert_string_equal(decode(paste_decode_form_body, "a=1", FORM, "a=2"),
                        "{\"a\":\"2\"}");
    assert_mentions(decode(paste_decode_form, repeated("a&", 65), "", ""),
                    "64 fields");
    assert_mentions(decode(paste_decode_form, "", "image/png", "a"),
                    "must be a form");
}


static void
parts_keep_their_bytes(void **state)
{
    assert_string_equal(
        decode(paste_decode_form, "", MULTIPART,
               "preamble\r\n" PART("name=a", "\r\nx\r\n--bb\r\n")
                   PART("name=\"c\"", "") "--b--"),
        "{\"a\":\"\\r\\nx\\r\\n--bb\\r\\n\",\"c\":\"\"}");
}


static void
a_file_gives_its_name(void **state)
{
    assert_string_equal(decode(paste_decode_form, "", MULTIPART,
                               PART("filename=\"%22; name=x\\\"\"; name=\"a\"",
                                    "1") "--b--\r\n"),
                        "{\"a\":\"1\",\"filename\":\"\\\"; name=x\\\"\"}");
    assert_string_equal(decode(paste_decode_form, "filename=mine", MULTIPART,
                               PART("name=a; filename=f", "1") "--b--"),
                        "{\"filename\":\"mine\",\"a\":\"1\"}");
}


static void
a_multipart_body_cut_anywhere_is_refused(void **state)
{
    paste_str_t body =
        paste_str(PART("name=a", "1") PART("name=c", "2") "--b--");

    while (--body.len) {
        assert_mentions(decode(paste_decode_form, "", MULTIPART, text_of(body)),
                        "400");
    }

    assert_mentions(decode(paste_decode_form, "", "multipart/form-data", "x"),
                    "boundary");
    assert_mentions(
        decode(paste_decode_form, "", MULTIPART, PART("x=y", "") "--b--"),
        "no name");
}


static void
json_errors_give_the_place_but_not_the_text(void **state)
{
    assert_string_equal(
        decode(paste_decode_json, "", "", "{\n\"a\": hunter}"),
        "400 -: invalid JSON at line 2, column 11: a syntax error");
    assert_mentions(decode(paste_decode_json, "", "", "{\"a\":1,\"a\":2}"),
                    "duplicate");
    assert_mentions(decode(paste_decode_json, "a=1", "", "{}"), "query");
}


static void
json_has_a_limit_on_values_not_on_commas(void **state)
{
    const char *many = repeated("0,", PASTE_JSON_MAX_VALUES);

    assert_mentions(
        decode(paste_decode_json, "", "", paste_format(&pool, "[%s0]", many)),
        "413");
    assert_int_equal(decode(paste_decode_json, "", "",
                            paste_format(&pool, "[\"\\\"%s\"]", many))[0],
                     '[');
}


static void
a_long_string_is_read_as_a_short_one_is(void **state)
{
    static const char *const cases[][2] = {
        { "\\u00e9\\ud83d\\ude00\\/\\n\\\"\\\\",
          "é😀/\\n\\\"\\\\\",\"z\":\"end\"}" },
        { "\\u0000", "\\u0000\",\"z\"" },
        { "\\ud83d", "line 1" },
        { "\\ude00", "line 1" },
        { "\\x", "line 1" },
        { "\t", "line 1" },
        { "\xe9", "UTF-8" },
        { "\",\"a\":\"", "duplicate" },
    };

    const char *body;

    for (size_t i = 0; i < paste_countof(cases); i++) {
        body = paste_format(
            &pool, "{\"a\":[1,{\"b\":2}],\"c\":\"%s%s\",\"z\":\"end\"}",
            repeated("x", 1000), cases[i][0]);

        assert_mentions(decode(paste_decode_json, "", "", body), cases[i][1]);
    }
}


static void
a_terminal_body_is_raw_unless_it_is_clearly_a_form(void **state)
{
    static const char *const raw[] = { "a+b&c=50%25", "f:1=x\n", "f:1=x&y=z",
                                       "burn",        "&",       "=" };

    for (size_t i = 0; i < paste_countof(raw); i++) {
        assert_string_equal(decode(paste_decode_terminal, "", FORM, raw[i]),
                            "{}");
        assert_ptr_equal(input.content.data, raw[i]);
        assert_str(input.content, raw[i]);
    }

    decode(paste_decode_terminal, "", FORM, "f%3A1=a+b&burn");
    assert_str(input.content, "a b");

    decode(paste_decode_terminal, "", "text/plain", "f:1=a+b");
    assert_str(input.content, "f:1=a+b");
}


static void
an_upload_is_one_paste_within_the_limit(void **state)
{
    assert_string_equal(decode(paste_decode_raw, "", "", repeated("x", 17)),
                        "413 content: is larger than the limit of 16 bytes");
    assert_mentions(decode(paste_decode_raw, "f:1=a", "", "b"),
                    "400 f:1: is a second");
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(query_and_body_are_one_form),
        cmocka_unit_test(parts_keep_their_bytes),
        cmocka_unit_test(a_file_gives_its_name),
        cmocka_unit_test(a_multipart_body_cut_anywhere_is_refused),
        cmocka_unit_test(json_errors_give_the_place_but_not_the_text),
        cmocka_unit_test(json_has_a_limit_on_values_not_on_commas),
        cmocka_unit_test(a_long_string_is_read_as_a_short_one_is),
        cmocka_unit_test(a_terminal_body_is_raw_unless_it_is_clearly_a_form),
        cmocka_unit_test(an_upload_is_one_paste_within_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
