/*
 * Templates, in a small subset of Mustache:
 *
 *     {{name}}                  the value, escaped for HTML
 *     {{:name}}                 the same, quicker, for what is known as UTF-8
 *     {{&name}}                 the value as it is
 *     {{#name}} ... {{/name}}   only if the value is not empty
 *     {{#name=x}} ... {{/name}} only if the value is x
 *     {{^name}} ... {{/name}}   the opposite of either
 *     {{>file}}                 another template, in place
 *
 * Names and files are resolved by the parser, so rendering cannot fail and
 * looks nothing up.
 */

#ifndef PASTE_TEMPLATE_H
#define PASTE_TEMPLATE_H


#include "model/str.h"


#define PASTE_TEMPLATE_MAX_TAGS  512
#define PASTE_TEMPLATE_MAX_DEPTH 16 /* of sections and files together */


typedef struct paste_template_s paste_template_t;


typedef struct {
    const char *const *names; /* in the order of the values; ends with NULL */

    /* A file's text; its data is NULL if there is no such file. */
    paste_str_t (*include)(paste_str_t file);
} paste_template_scope_t;


/* The texts must outlive the template.  NULL with the error. */
paste_template_t *paste_template_parse(const paste_pool_t           *pool,
                                       const paste_template_scope_t *scope,
                                       paste_str_t text, paste_error_t *error);

/* The room that paste_template_render() needs. */
size_t paste_template_bound(const paste_template_t *template,
                            const paste_str_t *values);

paste_str_t paste_template_render(const paste_template_t *template,
                                  const paste_str_t *values,
                                  unsigned char     *buf);


#endif
