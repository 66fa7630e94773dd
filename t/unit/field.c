/*
 * The validator and its types.
 */

#include "expect.h"
#include "model/input.h"
#include "model/json.h"


static const paste_field_t included[] = {
    { "slug", &paste_type_slug },
    { "url", &paste_type_target },
    { "other", &paste_type_target },
    { 0 },
};

static const paste_field_t fields[] = {
    { "title", &paste_type_text, PASTE_NULLABLE, .max = 4 },
    { "prose", &paste_type_prose, .min = 2 },
    { "word", &paste_type_word },
    { "choice", &paste_type_choice, .choices = "one two" },
    { "flag", &paste_type_boolean },
    { "vote", &paste_type_integer, .min = -1, .max = 1 },
    { "life", &paste_type_duration },
    { "at", &paste_type_time },
    { "code", &paste_type_redirect },
    { "tags", &paste_type_tags },
    { "content", &paste_type_content },
    { "base64", &paste_type_base64, .as = "content" },
    { "spare", &paste_type_ignored },
    { .include = included },
    { 0 },
};


/* Of JSON with single quotes, or a query: the same again, or "field: cause". */
static const char *
check_with(const paste_field_t *table, paste_policy_t policy, const char *text)
{
    char         *p;
    json_t       *given, *args;
    paste_error_t error = { 0 };
    paste_input_t input = { 0 };
    paste_check_t check = { &pool, &policy, &error };

    text = text_of(paste_cstr(text));

    while ((p = strchr(text, '\''))) {
        *p = '"';
    }

    *(text[0] == '{' ? &input.body : &input.query) = paste_cstr(text);

    given = paste_decode_json(&check, table, &input);
    assert_non_null(given);

    args = paste_fields_check(&check, table, given);
    json_decref(given);

    if (args == NULL) {
        return paste_format(&pool, "%s: %s", error.field, error.cause);
    }

    text = text_of(paste_json_dump(&pool, args));
    json_decref(args);

    while ((p = strchr(text, '"'))) {
        *p = '\'';
    }

    return text;
}


static const char *
check(const char *text)
{
    return check_with(fields, POLICY, text);
}


static void
values_get_their_stored_form(void **state)
{
    static const char *const cases[][2] = {
        { "flag=ON&vote=-1&code=308", "{'flag':true,'vote':-1,'code':308}" },
        { "flag=0&title=&slug=&spare=1", "{'flag':false}" },
        { "{'title':null,'word':null}", "{'title':null}" },
        { "{'life':60,'at':'1970-01-01T00:00:01Z'}",
          "{'life':60000,'at':1000}" },
        { "tags=a,+b+c,,a", "{'tags':['a','b c']}" },
        { "{'tags':['a,b']}", "{'tags':['a,b']}" },
        { "{'prose':'a\\nb','content':'\\u0000'}",
          "{'prose':'a\\nb','content':'\\u0000'}" },
        { "{'base64':'Pj4+\\nPw==\\n'}", "{'content':'>>>?'}" },
        { "base64=Pj4-Pz8", "{'content':'>>>?\?'}" },
        { "url=a.example&other=http://A.example",
          "{'hosts':'a.example','url':'https://a.example','other':'http://"
          "A.example'}" },
        { "url=a.b&other=c.d",
          "{'hosts':'a.b c.d','url':'https://a.b','other':'https://c.d'}" },
    };

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_string_equal(check(cases[i][0]), cases[i][1]);
    }
}


static void
an_error_names_the_field_and_the_cause(void **state)
{
    static const char *const cases[][2] = {
        { "pasword=x", "pasword: is not a known field" },
        { "hosts=x", "hosts: is not a known field" },
        { "title%00=x", "title?: is not a known field" },
        { "title=12345", "title: is longer than 4 bytes" },
        { "title=a%00", "title: has a control character" },
        { "title=a%0A", "title: must be one line" },
        { "title=%E9", "title: is not valid UTF-8" },
        { "{'title':1}", "title: must be a string" },
        { "prose=x", "prose: is shorter than 2 bytes" },
        { "word=a/b", "word: may hold only" },
        { "choice=one+two", "choice: must be one of: one two" },
        { "{'flag':'false'}", "flag: must be true or false" },
        { "vote=2", "vote: must be a whole number from -1 to 1" },
        { "{'vote':0.5}", "vote: must be a whole number" },
        { "{'life':-5}", "life: must be" },
        { "code=303", "code: must be 301" },
        { "{'tags':[1]}", "tags: must be an array of strings" },
        { "{'content':''}", "content: is empty" },
        { "content=12345678901234567",
          "content: is larger than the limit of 16 bytes" },
        { "base64=eA==eA==", "base64: is not valid base64" },
        { "base64=eHh4e", "base64: is not valid base64" },
        { "content=x&base64=eA",
          "base64: is one of two fields that give the content" },
        { "{'slug':''}", "slug: is empty" },
        { "slug=raw", "slug: is reserved" },
    };

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_mentions(check(cases[i][0]), cases[i][1]);
    }
}


static void
an_unknown_name_is_cut_between_characters(void **state)
{
    assert_string_equal(
        check(paste_format(&pool, "%%FF%s=1", repeated("é", 500))),
        paste_format(&pool, "?%s...: is not a known field", repeated("é", 20)));
}


static void
a_required_field_may_come_under_either_name(void **state)
{
    static const paste_field_t required[] = {
        { "content", &paste_type_content, PASTE_REQUIRED },
        { "base64", &paste_type_base64, .as = "content" },
        { 0 },
    };

    assert_string_equal(check_with(required, POLICY, "base64=eA"),
                        "{'content':'x'}");
    assert_string_equal(check_with(required, POLICY, "content="),
                        "content: is required");
}


static void
our_own_short_links_are_no_targets(void **state)
{
    static const struct {
        const char *path;
        bool        alone, beside_a_site;
    } refused[] = {
        { "k", true, true },     { "k).", true, true },
        { "k.py", true, false }, { "k/more", true, false },
        { "", false, false },    { "raw/k", false, false },
    };

    const char    *query;
    paste_policy_t shared = POLICY;

    shared.fallthrough = true;

    for (size_t i = 0; i < paste_countof(refused); i++) {
        query = paste_format(&pool, "url=http://sho.rt/s/%s", refused[i].path);

        assert_int_equal(!!strstr(check(query), "our own"), refused[i].alone);
        assert_int_equal(!!strstr(check_with(fields, shared, query), "our own"),
                         refused[i].beside_a_site);
    }
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_get_their_stored_form),
        cmocka_unit_test(an_error_names_the_field_and_the_cause),
        cmocka_unit_test(an_unknown_name_is_cut_between_characters),
        cmocka_unit_test(a_required_field_may_come_under_either_name),
        cmocka_unit_test(our_own_short_links_are_no_targets),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
