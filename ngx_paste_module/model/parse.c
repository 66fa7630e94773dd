/*
 * jansson is the parser, and the judge of what is wrong.  But it reads a string
 * at 7 ns a byte, which would be most of the cost of a paste.  So an object's
 * one long string is decoded here, and jansson gets the text without it.
 */

#include <stdlib.h>
#include <unistr.h>

#include "model/parse.h"


#define LONG_STRING 512

#define FLAGS (JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL)


/* Of valid JSON this is true; of other text it is harmless. */
typedef struct {
    size_t      values;  /* near enough: its brackets and commas */
    paste_str_t longest; /* string among the outermost object's values */
    size_t      member;  /* how many members precede that */
} outline_t;


/* Takes off rest a string whose opening quote has gone, and its last. */
static paste_str_t
take_string(paste_str_t *rest)
{
    size_t      slashes;
    paste_str_t string, piece;

    string.data = rest->data;

    do {
        piece = paste_str_split(rest, '"');
        slashes = 0;

        while (slashes < piece.len
               && piece.data[piece.len - slashes - 1] == '\\') {
            slashes++;
        }

    } while (slashes % 2 && rest->len);

    string.len = piece.data + piece.len - string.data;

    return string;
}


static outline_t
survey(paste_str_t rest)
{
    bool          is_value = false;
    long          depth = 0;
    size_t        member = 0;
    outline_t     outline = { 0 };
    paste_str_t   string;
    unsigned char c;

    while (rest.len) {
        c = rest.data[0];
        rest = paste_str_skip(rest, 1);

        if (c == '"') {
            string = take_string(&rest);

            if (is_value && depth == 1 && string.len > outline.longest.len) {
                outline.longest = string;
                outline.member = member;
            }

        } else if (c == '{' || c == '[') {
            outline.values++;
            depth++;

        } else if (c == '}' || c == ']') {
            depth--;

        } else if (c == ',' || c == ':') {
            outline.values += c == ',';
            member += c == ',' && depth == 1;
            is_value = c == ':' && depth == 1;
        }
    }

    return outline;
}


static bool
has_control(paste_str_t s)
{
    uint64_t word, found = 0;

    /* Subtracting sets the top bit of a byte below 0x20. */
    for (/* void */; s.len >= sizeof(word); s = paste_str_skip(s, sizeof(word)))
    {
        memcpy(&word, s.data, sizeof(word));
        found |= (word - 0x2020202020202020) & ~word & 0x8080808080808080;
    }

    while (s.len) {
        found |= s.data[--s.len] < ' ';
    }

    return found != 0;
}


/* Takes "\uXXXX" off rest. */
static bool
take_code_unit(paste_str_t *rest, uint16_t *unit)
{
    int    digit;
    size_t i;

    if (rest->len < 6 || !paste_str_starts(*rest, paste_str("\\u"))) {
        return false;
    }

    for (*unit = 0, i = 2; i < 6; i++) {
        digit = paste_hex_digit(rest->data[i]);
        if (digit < 0) {
            return false;
        }

        *unit = *unit << 4 | digit;
    }

    *rest = paste_str_skip(*rest, 6);

    return true;
}


/* Moves the escape that rest starts with to out; NULL if it is invalid. */
static unsigned char *
unescape_one(unsigned char *out, paste_str_t *rest)
{
    static const unsigned char meanings[256] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
    };

    ucs4_t   c;
    uint16_t units[2] = { 0, 0 };

    if (rest->len >= 2 && meanings[rest->data[1]]) {
        *out = meanings[rest->data[1]];
        *rest = paste_str_skip(*rest, 2);

        return out + 1;
    }

    if (!take_code_unit(rest, &units[0])
        || ((units[0] & 0xfc00) == 0xd800 && !take_code_unit(rest, &units[1]))
        || u16_mbtoucr(&c, units, 2) < 0)
    {
        return NULL;
    }

    return out + u8_uctomb(out, c, 4);
}


/* NULL unless text is what may stand between the quotes of a string. */
static json_t *
decode_string(paste_str_t text)
{
    json_t        *string;
    paste_str_t    rest, plain;
    unsigned char *start, *p;

    if (has_control(text) || !paste_str_is_utf8(text)) {
        return NULL;
    }

    /* Not from the pool, which would keep it beside jansson's copy. */
    start = p = malloc(text.len);

    while (p != NULL && text.len) {
        rest = text;
        plain = paste_str_split(&rest, '\\');

        p = paste_append(p, plain);
        text = paste_str_skip(text, plain.len);

        if (text.len) {
            p = unescape_one(p, &text);
        }
    }

    string = p ? json_stringn_nocheck((char *) start, p - start) : NULL;
    free(start);

    return string;
}


/* NULL if anything is amiss. */
static json_t *
parse_around(const paste_pool_t *pool, paste_str_t text,
             const outline_t *outline)
{
    void          *member;
    size_t         i, before;
    json_t        *object;
    unsigned char *rest, *p;

    rest = paste_alloc(pool, text.len - outline->longest.len);
    if (rest == NULL) {
        return NULL;
    }

    before = outline->longest.data - text.data;

    p = paste_append(rest, paste_bytes(text.data, before));
    p = paste_append(p, paste_str_skip(text, before + outline->longest.len));

    object = json_loadb((char *) rest, p - rest, FLAGS, NULL);

    /* jansson keeps members in the order that it read them. */
    member = json_object_iter(object);

    for (i = 0; i < outline->member && member != NULL; i++) {
        member = json_object_iter_next(object, member);
    }

    if (member == NULL
        || json_object_iter_set_new(object, member,
                                    decode_string(outline->longest)))
    {
        json_decref(object);
        return NULL;
    }

    return object;
}


/* jansson's own messages quote the text. */
static const char *
json_cause(const json_error_t *failure)
{
    switch (json_error_code(failure)) {

    case json_error_premature_end_of_input:
        return "it ends too soon";

    case json_error_end_of_input_expected:
        return "more follows its end";

    case json_error_invalid_utf8:
        return "invalid UTF-8";

    case json_error_duplicate_key:
        return "a duplicate key";

    case json_error_numeric_overflow:
        return "a number is too large";

    case json_error_stack_overflow:
        return "it is nested too deeply";

    default:
        return "a syntax error";
    }
}


json_t *
paste_json_parse(const paste_pool_t *pool, paste_str_t text,
                 paste_error_t *error)
{
    json_t      *value;
    outline_t    outline;
    json_error_t failure;

    if (text.len > LONG_STRING) {
        outline = survey(text);

        if (outline.values > PASTE_JSON_MAX_VALUES) {
            paste_refuse(error, 413, "the JSON has more than 250000 values");
            return NULL;
        }

        /* Only where it is most of the text, for an error parses that twice. */
        if (outline.longest.len > text.len / 2) {
            value = parse_around(pool, text, &outline);
            if (value != NULL) {
                return value;
            }
        }
    }

    value = json_loadb(text.len ? (const char *) text.data : "", text.len,
                       FLAGS, &failure);

    if (value == NULL) {
        paste_invalid(
            error,
            paste_format(pool, "invalid JSON at line %d, column %d: %s",
                         failure.line, failure.column, json_cause(&failure)));
    }

    return value;
}
