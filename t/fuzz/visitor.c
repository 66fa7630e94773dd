/*
 * A visitor's four headers, a line each, against any stored rules.
 */

#include "fuzz.h"
#include "model/rules.h"


static void
fuzz(paste_str_t input)
{
    paste_str_t     host;
    unsigned char   buf[PASTE_REFERRER_MAX];
    paste_visitor_t visitor;

    visitor.agent = take_line(&input);
    visitor.referrer = take_line(&input);
    visitor.languages = take_line(&input);
    visitor.country = take_line(&input);

    host = paste_visitor_referrer(buf, visitor.referrer);
    assert(paste_str_is_word(host, ".-_"));

    assert(
        paste_rules_choose(input, &visitor, input.len, paste_str("own")).len);

    json_decref(paste_rules_json(input));
}
