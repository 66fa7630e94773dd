/*
 * A template is parsed into a flat list of steps.  A section is a step that
 * knows where to go on when its condition fails.
 */

#include "model/html.h"
#include "model/template.h"


typedef enum {
    STEP_TEXT,
    STEP_ESCAPED,
    STEP_UTF8,
    STEP_VERBATIM,
    STEP_IF,
    STEP_UNLESS
} step_type_t;


typedef struct {
    step_type_t type;
    paste_str_t text; /* to write; or for a section, to compare with */
    size_t      value;
    size_t      end; /* of a section: the first step after it */
} step_t;


struct paste_template_s {
    size_t count;
    step_t steps[];
};


typedef struct {
    const paste_pool_t           *pool;
    const paste_template_scope_t *scope;
    paste_error_t                *error;

    size_t tags;
    size_t count;
    step_t steps[2 * PASTE_TEMPLATE_MAX_TAGS + 1];
} parser_t;


static bool parse(parser_t *parser, paste_str_t *rest, paste_str_t section,
                  unsigned depth);


static bool
fail(parser_t *parser, paste_str_t name, const char *cause)
{
    return paste_invalid(parser->error,
                         paste_format(parser->pool, "\"%.*s\" %s",
                                      (int) name.len, name.data, cause));
}


/* Takes what precedes mark off rest, and mark too; false if it took all. */
static bool
take_until(paste_str_t *rest, paste_str_t mark, paste_str_t *taken)
{
    size_t at = paste_str_find(*rest, mark);
    bool   found = at < rest->len;

    *taken = paste_bytes(rest->data, at);
    *rest = paste_str_skip(*rest, found ? at + mark.len : at);

    return found;
}


static bool
add_step(parser_t *parser, step_t step)
{
    if (parser->count == paste_countof(parser->steps)) {
        return paste_invalid(parser->error, "has too many tags");
    }

    parser->steps[parser->count++] = step;

    return true;
}


static bool
add_value(parser_t *parser, step_t step, paste_str_t name)
{
    const char *const *names = parser->scope->names;

    for (step.value = 0; names[step.value]; step.value++) {
        if (paste_str_equal(name, paste_cstr(names[step.value]))) {
            return add_step(parser, step);
        }
    }

    return fail(parser, name, "is not a known name");
}


static bool
parse_section(parser_t *parser, paste_str_t *rest, step_type_t type,
              paste_str_t condition, unsigned depth)
{
    size_t      start = parser->count;
    paste_str_t name;

    name = paste_str_split(&condition, '=');

    if (!add_value(parser, (step_t){ .type = type, .text = condition }, name)
        || !parse(parser, rest, name, depth + 1))
    {
        return false;
    }

    parser->steps[start].end = parser->count;

    return true;
}


static bool
parse_file(parser_t *parser, paste_str_t file, unsigned depth)
{
    paste_str_t text = parser->scope->include(file);

    if (text.data == NULL) {
        return fail(parser, file, "is not a known file");
    }

    return parse(parser, &text, paste_str(""), depth + 1);
}


/* Up to the tag that closes section; or if that is empty, to the end. */
static bool
parse(parser_t *parser, paste_str_t *rest, paste_str_t section, unsigned depth)
{
    bool        more, ok;
    paste_str_t text, tag, name;

    if (depth > PASTE_TEMPLATE_MAX_DEPTH) {
        return paste_invalid(parser->error, "is nested too deeply");
    }

    do {
        more = take_until(rest, paste_str("{{"), &text);

        if (text.len && !add_step(parser, (step_t){ .text = text })) {
            return false;
        }

        if (!more) {
            return section.len == 0 || fail(parser, section, "is not closed");
        }

        if (!take_until(rest, paste_str("}}"), &tag) || tag.len == 0) {
            return paste_invalid(parser->error, "has a malformed tag");
        }

        if (++parser->tags > PASTE_TEMPLATE_MAX_TAGS) {
            return paste_invalid(parser->error, "has too many tags");
        }

        name = paste_str_skip(tag, 1);

        switch (tag.data[0]) {

        case '/':
            return (name.len && paste_str_equal(name, section))
                   || fail(parser, name, "is not the open section");

        case '#':
            ok = parse_section(parser, rest, STEP_IF, name, depth);
            break;

        case '^':
            ok = parse_section(parser, rest, STEP_UNLESS, name, depth);
            break;

        case '>':
            ok = parse_file(parser, name, depth);
            break;

        case ':':
            ok = add_value(parser, (step_t){ .type = STEP_UTF8 }, name);
            break;

        case '&':
            ok = add_value(parser, (step_t){ .type = STEP_VERBATIM }, name);
            break;

        default:
            ok = add_value(parser, (step_t){ .type = STEP_ESCAPED }, tag);
        }

    } while (ok);

    return false;
}


paste_template_t *
paste_template_parse(const paste_pool_t           *pool,
                     const paste_template_scope_t *scope, paste_str_t text,
                     paste_error_t *error)
{
    size_t   size;
    parser_t parser = { .pool = pool, .scope = scope, .error = error };
    paste_template_t *template;

    if (!parse(&parser, &text, paste_str(""), 0)) {
        return NULL;
    }

    size = parser.count * sizeof(step_t);

    template = paste_alloc(pool, sizeof(paste_template_t) + size);
    if (template == NULL) {
        paste_no_memory(error);
        return NULL;
    }

    template->count = parser.count;
    memcpy(template->steps, parser.steps, size);

    return template;
}


/* The next step that writes something, and in text what it writes; or NULL. */
static inline const step_t *
next_step(const paste_template_t *template, const paste_str_t *values,
          size_t *position, paste_str_t *text)
{
    bool          holds;
    const step_t *step;

    while (*position < template->count) {
        step = &template->steps[(*position)++];
        *text = step->type == STEP_TEXT ? step->text : values[step->value];

        if (step->type != STEP_IF && step->type != STEP_UNLESS) {
            if (text->len) {
                return step;
            }

            continue;
        }

        holds = step->text.len ? paste_str_equal(*text, step->text)
                               : text->len != 0;

        if (holds != (step->type == STEP_IF)) {
            *position = step->end;
        }
    }

    return NULL;
}


size_t
paste_template_bound(const paste_template_t *template,
                     const paste_str_t *values)
{
    size_t        size = 0, position = 0;
    paste_str_t   text;
    const step_t *step;

    while ((step = next_step(template, values, &position, &text)) != NULL) {
        size += step->type == STEP_ESCAPED || step->type == STEP_UTF8
                    ? text.len * PASTE_HTML_GROWTH
                    : text.len;
    }

    return size;
}


paste_str_t
paste_template_render(const paste_template_t *template,
                      const paste_str_t *values, unsigned char *buf)
{
    size_t         position = 0;
    paste_str_t    text;
    const step_t  *step;
    unsigned char *p = buf;

    while ((step = next_step(template, values, &position, &text)) != NULL) {
        p = step->type == STEP_ESCAPED ? paste_html_escape(p, text)
            : step->type == STEP_UTF8  ? paste_html_escape_utf8(p, text)
                                       : paste_append(p, text);
    }

    return paste_bytes(buf, p - buf);
}
