/*
 * The form works without a script, so it sends every control, whatever is being
 * made.  The decoder leaves out those that do not apply.
 */

#include "model/draft.h"
#include "model/editor.h"
#include "model/target.h"


const paste_field_t paste_editor_fields[] = {
    { "content", &paste_type_content },
    { "file", &paste_type_content, .as = "content" },
    { "target", &paste_type_target },
    { "kind", &paste_type_choice, .choices = "paste" },
    { .include = paste_common_fields },
    { .include = paste_link_options },
    { .include = paste_paste_options },
    { 0 },
};


static bool
is_lone_url(paste_str_t text)
{
    size_t      i;
    paste_str_t scheme;

    if (text.len > PASTE_TARGET_MAX) {
        return false;
    }

    for (i = 0; i < text.len; i++) {
        if (text.data[i] <= ' ') {
            return false;
        }
    }

    scheme = paste_str_split(&text, ':');

    return (paste_str_is(scheme, "http") || paste_str_is(scheme, "https"))
           && text.len > 2 && paste_str_starts(text, paste_str("//"));
}


/* Whoever chose who may read it must not be given a link that anyone can. */
static bool
wants_paste(json_t *form)
{
    paste_str_t visibility = paste_arg_str(form, "visibility");

    return paste_arg_str(form, "kind").len
           || paste_str_is(visibility, "private")
           || paste_str_is(visibility, "friends");
}


static bool
make_link(json_t *form, paste_str_t url)
{
    if (json_object_set_new(form, "target", paste_json_string(url)) != 0
        || (paste_arg_str(form, "burn").len
            && json_object_set_new(form, "max_visits", json_integer(1)) != 0))
    {
        return false;
    }

    json_object_del(form, "content");
    json_object_del(form, "burn");
    json_object_del(form, "language");
    json_object_del(form, "visibility");

    return true;
}


static bool
make_paste(json_t *form, const paste_pool_t *pool, paste_str_t text)
{
    size_t      i;
    paste_str_t lf = paste_bytes(paste_alloc(pool, text.len), 0);

    if (lf.data == NULL) {
        return false;
    }

    for (i = 0; i < text.len; i++) {
        if (text.data[i] != '\r' || i + 1 == text.len
            || text.data[i + 1] != '\n') {
            lf.data[lf.len++] = text.data[i];
        }
    }

    return json_object_set_new(form, "content", paste_json_string(lf)) == 0;
}


static bool
adapt(paste_check_t *check, json_t *form)
{
    bool        file = paste_arg_str(form, "file").len != 0;
    paste_str_t text = paste_arg_str(form, "content");
    paste_str_t word = paste_str_trim(text);

    if (!file) {
        json_object_del(form, "file");
    }

    if (text.len == 0) {
        json_object_del(form, "content");
        return true;
    }

    return (!file && is_lone_url(word) && !wants_paste(form)
                ? make_link(form, word)
                : make_paste(form, check->pool, text))
           || paste_no_memory(check->error);
}


json_t *
paste_decode_editor(paste_check_t *check, const paste_field_t *fields,
                    paste_input_t *input)
{
    json_t *form = paste_decode_form(check, fields, input);

    if (form != NULL && !adapt(check, form)) {
        json_decref(form);
        return NULL;
    }

    return form;
}
