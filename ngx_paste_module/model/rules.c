/*
 * Checking rules, and choosing among them.  Stored lines may have come through
 * Redis, so reading them is safe on any bytes.
 */

#include <stdio.h>

#include "model/parse.h"
#include "model/rules.h"
#include "model/target.h"


/* How much of Accept-Language is read. */
#define LANGUAGES_MAX 256

/* All of a link's rules travel with each of its reads. */
#define STORED_MAX ((size_t) 4 * PASTE_TARGET_MAX)

#define DEVICES "desktop mobile android ios bot other"


/* In the order of a stored line. */
enum {
    DEVICE,
    LANGUAGE,
    COUNTRY,
    WEIGHT,
    TARGET,
    PARTS
};


/* A part that was left out is empty. */
typedef struct {
    paste_str_t part[PARTS];
} rule_t;


static const paste_field_t rule_fields[PARTS + 1] = {
    [DEVICE] = { .name = "device",
                 .type = &paste_type_choice,
                 .choices = DEVICES },
    [LANGUAGE] = { .name = "language",
                   .type = &paste_type_word,
                   .min = 2,
                   .max = 35 },
    [COUNTRY] = { .name = "country",
                  .type = &paste_type_word,
                  .min = 2,
                  .max = 2 },
    [WEIGHT] = { .name = "weight",
                 .type = &paste_type_integer,
                 .min = 1,
                 .max = 100 },
    [TARGET] = { .name = "target",
                 .type = &paste_type_target,
                 .flags = PASTE_REQUIRED },
};


static bool
take_rule(paste_str_t *rules, rule_t *rule)
{
    int         i;
    paste_str_t line;

    line = paste_str_split(rules, '\n');

    for (i = 0; i < PARTS; i++) {
        rule->part[i] = paste_str_split(&line, ' ');

        if (paste_str_equal(rule->part[i], paste_str("-"))) {
            rule->part[i].len = 0;
        }
    }

    return rule->part[TARGET].len != 0;
}


/* 0 where it has none. */
static int
weight_of(const rule_t *rule)
{
    int64_t weight;

    return paste_str_number(rule->part[WEIGHT], &weight) && weight <= 100
               ? (int) weight
               : 0;
}


/* Of the rules with the same conditions as this one. */
static int
total_weight(paste_str_t rules, const rule_t *rule)
{
    int    total;
    rule_t other;

    for (total = 0; take_rule(&rules, &other); /* void */) {
        if (paste_str_alike(other.part[DEVICE], rule->part[DEVICE])
            && paste_str_alike(other.part[LANGUAGE], rule->part[LANGUAGE])
            && paste_str_alike(other.part[COUNTRY], rule->part[COUNTRY]))
        {
            total += weight_of(&other);
        }
    }

    return total;
}


/* What the types of a rule's fields leave unchecked; NULL if all is well. */
static const char *
find_fault(const rule_t *rule, paste_str_t earlier)
{
    paste_str_t language = rule->part[LANGUAGE], country = rule->part[COUNTRY];

    if (!rule->part[DEVICE].len && !language.len && !country.len
        && !rule->part[WEIGHT].len)
    {
        return "it needs a device, language, country or weight";
    }

    if (language.len
        && !(paste_is_letter(language.data[0])
             && paste_str_is_word(language, "-")))
    {
        return "language must be a tag such as de or pt-BR";
    }

    if (country.len
        && !(paste_is_letter(country.data[0])
             && paste_is_letter(country.data[1])))
    {
        return "country must be two letters, such as FR";
    }

    if (total_weight(earlier, rule) + weight_of(rule) > 100) {
        return "the weights add up to more than 100";
    }

    return NULL;
}


/* Appends the checked fields of a rule to the string lines. */
static bool
append_rule(paste_check_t *check, const json_t *args, json_t **lines)
{
    int         i;
    char        weight[sizeof("-2147483648")];
    rule_t      rule;
    json_t     *longer;
    const char *fault, *text[PARTS];

    for (i = 0; i < PARTS; i++) {
        rule.part[i] = paste_arg_str(args, rule_fields[i].name);
    }

    if (paste_arg_int(args, "weight")) {
        (void) snprintf(weight, sizeof(weight), "%d",
                        (int) paste_arg_int(args, "weight"));
        rule.part[WEIGHT] = paste_cstr(weight);
    }

    fault = find_fault(&rule, paste_json_bytes(*lines));
    if (fault != NULL) {
        return paste_invalid(check->error, fault);
    }

    for (i = 0; i < PARTS; i++) {
        text[i] = rule.part[i].len ? (const char *) rule.part[i].data : "-";
    }

    longer = json_sprintf("%s%s %s %s %s %s\n", json_string_value(*lines),
                          text[DEVICE], text[LANGUAGE], text[COUNTRY],
                          text[WEIGHT], text[TARGET]);
    json_decref(*lines);
    *lines = longer;

    if (longer == NULL) {
        return paste_no_memory(check->error);
    }

    if (json_string_length(longer) > STORED_MAX) {
        return paste_invalid(check->error,
                             "the rules are longer than 64 KB in all");
    }

    return paste_check_host(check, paste_arg_str(args, "hosts"));
}


static json_t *
check_array(paste_check_t *check, const json_t *array)
{
    bool           ok;
    size_t         i;
    json_t        *lines, *args;
    paste_error_t *error = check->error;
    paste_check_t  inner = { .pool = check->pool,
                             .policy = check->policy,
                             .error = error };

    if (!json_is_array(array) || json_array_size(array) > PASTE_RULES_MAX) {
        return paste_check_refuse(check,
                                  "must be an array of at most 32 rules");
    }

    lines = paste_check_made(check, json_string(""));

    for (i = 0; lines != NULL && i < json_array_size(array); i++) {
        error->field = NULL;

        args =
            paste_fields_check(&inner, rule_fields, json_array_get(array, i));
        ok = args != NULL && append_rule(check, args, &lines);
        json_decref(args);

        if (!ok) {
            error->cause = paste_format(check->pool, "in rule %zu, %s%s%s",
                                        i + 1, error->field ? error->field : "",
                                        error->field ? " " : "", error->cause);
            json_decref(lines);
            return NULL;
        }
    }

    return lines;
}


static json_t *
check_rules(paste_check_t *check, const paste_field_t *field, json_t *value)
{
    json_t *array, *lines;

    array = json_is_string(value) ? paste_json_parse(
                check->pool, paste_json_bytes(value), check->error)
                                  : json_incref(value);
    if (array == NULL) {
        return NULL;
    }

    lines = check_array(check, array);
    json_decref(array);

    return lines;
}

const paste_type_t paste_type_rules = {
    check_rules,
    "{\"type\":\"array\",\"maxItems\":32,\"items\":{\"type\":\"object\","
    "\"required\":[\"target\"],\"additionalProperties\":false,\"properties\":{"
    "\"device\":{\"enum\":[\"desktop\",\"mobile\",\"android\",\"ios\",\"bot\","
    "\"other\"]},"
    "\"language\":{\"type\":\"string\",\"minLength\":2,\"maxLength\":35},"
    "\"country\":{\"type\":\"string\",\"pattern\":\"^[A-Za-z]{2}$\"},"
    "\"weight\":{\"type\":\"integer\",\"minimum\":1,\"maximum\":100},"
    "\"target\":{\"type\":\"string\"}}}}"
};


static json_t *
rule_json(const rule_t *rule)
{
    int     i;
    json_t *object, *value;

    object = json_object();

    for (i = 0; i < PARTS; i++) {
        if (rule->part[i].len == 0) {
            continue;
        }

        value = i == WEIGHT ? json_integer(weight_of(rule))
                            : json_stringn((const char *) rule->part[i].data,
                                           rule->part[i].len);

        if (json_object_set_new(object, rule_fields[i].name, value)) {
            json_decref(object);
            return NULL;
        }
    }

    return object;
}


json_t *
paste_rules_json(paste_str_t rules)
{
    rule_t  rule;
    json_t *array;

    array = json_array();

    while (take_rule(&rules, &rule)) {
        if (json_array_append_new(array, rule_json(&rule))) {
            json_decref(array);
            return NULL;
        }
    }

    return array;
}


/* "q=0.8" in thousandths. */
static int
quality(paste_str_t parameter)
{
    int    q, scale;
    size_t i;

    paste_str_split(&parameter, '=');
    parameter = paste_str_trim(parameter);

    if (!paste_str_starts(parameter, paste_str("0"))) {
        return 1000;
    }

    for (q = 0, scale = 100, i = 2;
         scale && i < parameter.len && paste_is_digit(parameter.data[i]);
         scale /= 10, i++)
    {
        q += (parameter.data[i] - '0') * scale;
    }

    return q;
}


/*
 * How much a visitor likes a language, of which "de" covers "de-AT": 0 for not
 * at all; of equal qualities, more for the one named first.
 */
static int
liking(paste_str_t accepted, paste_str_t language)
{
    int         best, q;
    paste_str_t entry, tag;

    accepted.len = accepted.len < LANGUAGES_MAX ? accepted.len : LANGUAGES_MAX;

    for (best = 0; accepted.len; /* void */) {
        entry = paste_str_split(&accepted, ',');
        tag = paste_str_trim(paste_str_split(&entry, ';'));

        if (tag.len > language.len && tag.data[language.len] == '-') {
            tag.len = language.len;
        }

        q = paste_str_alike(tag, language) ? quality(entry) * LANGUAGES_MAX : 0;

        if (q != 0 && q + (int) accepted.len > best) {
            best = q + (int) accepted.len;
        }
    }

    return best;
}


static bool
fits(const rule_t *rule, paste_device_t device, paste_str_t country)
{
    paste_str_t wanted = rule->part[DEVICE];

    if (rule->part[COUNTRY].len
        && !paste_str_alike(rule->part[COUNTRY], country)) {
        return false;
    }

    if (paste_str_is(wanted, "mobile")) {
        return device == PASTE_DEVICE_ANDROID || device == PASTE_DEVICE_IOS;
    }

    return wanted.len == 0 || paste_str_is(wanted, paste_device_name(device));
}


paste_str_t
paste_rules_choose(paste_str_t rules, const paste_visitor_t *visitor,
                   uint32_t roll, paste_str_t fallback)
{
    int            best, liked, point;
    rule_t         rule;
    paste_str_t    rest;
    paste_device_t device;

    device = paste_visitor_device(visitor->agent);
    best = 1;

    for (rest = rules; take_rule(&rest, &rule); /* void */) {
        if (rule.part[LANGUAGE].len && fits(&rule, device, visitor->country)) {
            liked = liking(visitor->languages, rule.part[LANGUAGE]);
            best = liked > best ? liked : best;
        }
    }

    point = (int) (roll % 100);

    for (rest = rules; take_rule(&rest, &rule); /* void */) {
        if (!fits(&rule, device, visitor->country)
            || (rule.part[LANGUAGE].len
                && liking(visitor->languages, rule.part[LANGUAGE]) < best))
        {
            continue;
        }

        point -= weight_of(&rule);

        if (rule.part[WEIGHT].len == 0 || point < 0) {
            return rule.part[TARGET];
        }
    }

    return fallback;
}
