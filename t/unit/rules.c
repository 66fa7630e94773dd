/*
 * Checking rules, and choosing among them.
 */

#include "expect.h"
#include "model/json.h"
#include "model/rules.h"


#define IPHONE "Mozilla/5.0 (iPhone; CPU iPhone OS 17_0 like Mac OS X)"

#define RULE(conditions) "{" conditions ",\"target\":\"https://a.example\"}"


/* The stored lines, or the cause. */
static const char *
store(const char *array)
{
    static const paste_field_t fields[] = { { "rules", &paste_type_rules },
                                            { 0 } };

    json_t       *input, *args;
    const char   *lines;
    paste_error_t error = { 0 };
    paste_check_t check = { &pool, &POLICY, &error };

    input = json_pack("{ss}", "rules", array);
    args = paste_fields_check(&check, fields, input);
    json_decref(input);

    if (args == NULL) {
        assert_string_equal(error.field, "rules");
        return error.cause;
    }

    assert_str(paste_arg_str(args, "hosts"), "a.example");

    lines = text_of(paste_arg_str(args, "rules"));
    json_decref(args);

    return lines;
}


static const char *
choose(const char *rules, const char *agent, const char *languages,
       const char *country, uint32_t roll)
{
    paste_visitor_t visitor = { .agent = paste_cstr(agent),
                                .languages = paste_cstr(languages),
                                .country = paste_cstr(country) };

    return text_of(paste_rules_choose(paste_cstr(rules), &visitor, roll,
                                      paste_str("own")));
}


static void
rules_come_back_as_they_were_given(void **state)
{
    json_t     *array;
    const char *given =
        "[" RULE("\"device\":\"ios\",\"country\":\"FR\"") "," RULE(
            "\"language\":\"pt-BR\",\"weight\":5") "]";

    assert_string_equal(
        store(given),
        "ios - FR - https://a.example\n- pt-BR - 5 https://a.example\n");

    array = paste_rules_json(paste_cstr(store(given)));
    assert_str(paste_json_dump(&pool, array), given);
    json_decref(array);
}


static void
a_refusal_names_the_rule(void **state)
{
    const char *cases[][2] = {
        { "{}", "must be an array" },
        { "[1]", "in rule 1, a JSON object" },
        { "[{\"weight\":1}]", "in rule 1, target is required" },
        { "[{\"weight\":1,\"target\":\"data:,\"}]", "target has the scheme" },
        { "[{\"weight\":1,\"target\":\"sho.rt/s/k\"}]", "our own" },
        { "[" RULE("\"device\":null") "]", "needs a device" },
        { "[" RULE("\"os\":\"ios\"") "]", "os is not a known field" },
        { "[" RULE("\"country\":\"F-\"") "]", "two letters" },
        { "[" RULE("\"language\":\"--\"") "]", "a tag" },
        { "[" RULE("\"weight\":60") "," RULE("\"weight\":41") "]",
          "in rule 2, the weights" },
        { paste_format(&pool, "[%s1]", repeated("1,", 32)), "at most 32" },
    };

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_mentions(store(cases[i][0]), cases[i][1]);
    }
}


static void
the_first_rule_that_matches_wins(void **state)
{
    const char *rules = "ios - fr - a\nmobile - - - b\n- - FR - c\n";

    assert_string_equal(choose(rules, IPHONE, "", "FR", 0), "a");
    assert_string_equal(choose(rules, IPHONE, "", "", 0), "b");
    assert_string_equal(choose(rules, "curl", "", "FR", 0), "c");
    assert_string_equal(choose(rules, "curl", "", "DE", 0), "own");
}


static void
the_best_liked_language_wins(void **state)
{
    static const char *const cases[][2] = {
        { "de-AT", "de" },
        { "fr, de", "fr" },
        { "de;q=0.7, fr ; q=0.71", "fr" },
        { "en,de;q=0.1", "de" },
        { "PT-br", "br" },
        { "pt", "own" },
        { "de;q=0", "own" },
        { "den", "own" },
        { "*", "own" },
        { "", "own" },
    };

    for (size_t i = 0; i < paste_countof(cases); i++) {
        assert_string_equal(choose("- de - - de\n- fr - - fr\n- pt-BR - - br\n",
                                   "", cases[i][0], "", 0),
                            cases[i][1]);
    }
}


static void
weights_are_percentages(void **state)
{
    int hits[128] = { 0 };

    for (uint32_t roll = 0; roll < 100; roll++) {
        hits[(int) *choose("- - - 30 a\nios - - 5 x\n- - - 50 b\n", "", "", "",
                           roll)]++;
    }

    assert_int_equal(hits['a'], 30);
    assert_int_equal(hits['b'], 50);
    assert_int_equal(hits['o'], 20);
}


int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_come_back_as_they_were_given),
        cmocka_unit_test(a_refusal_names_the_rule),
        cmocka_unit_test(the_first_rule_that_matches_wins),
        cmocka_unit_test(the_best_liked_language_wins),
        cmocka_unit_test(weights_are_percentages),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
