/*
 * Rules that send some of a link's visitors to another target.
 *
 * They are stored one to a line, so that a redirect parses no JSON:
 * "DEVICE LANGUAGE COUNTRY WEIGHT TARGET", with "-" for a condition left out.
 */

#ifndef PASTE_RULES_H
#define PASTE_RULES_H


#include <jansson.h>

#include "model/field.h"
#include "model/visitor.h"


#define PASTE_RULES_MAX 32


/*
 * The field type: an array of {device, language, country, weight, target}, or
 * its JSON text, becomes the stored lines.  Adds each target's host to the
 * check's hosts.
 */
extern const paste_type_t paste_type_rules;

/* The stored lines as that array again. */
json_t *paste_rules_json(paste_str_t rules);

/*
 * The target of the first rule that matches, or fallback.  Of the rules'
 * languages, only the one that the visitor likes best matches.  A weight is a
 * percentage of the visitors.  roll is uniformly random.
 */
paste_str_t paste_rules_choose(paste_str_t            rules,
                               const paste_visitor_t *visitor, uint32_t roll,
                               paste_str_t fallback);


#endif
