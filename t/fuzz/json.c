/*
 * Our parsing agrees with jansson's alone.  The first "~" stands for a long run
 * of letters.
 */

#include "fuzz.h"
#include "model/parse.h"


#define RUN 600


static void
fuzz(paste_str_t input)
{
    json_t        *ours, *theirs;
    paste_str_t    text;
    paste_error_t  error;
    unsigned char *p;

    text.data = paste_alloc(&pool, input.len + RUN);

    p = paste_append(text.data, paste_str_split(&input, '~'));
    memset(p, 'x', RUN);
    text.len = paste_append(p + RUN, input) - text.data;

    ours = paste_json_parse(&pool, text, &error);
    theirs = json_loadb((char *) text.data, text.len,
                        JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);

    assert(ours == theirs || json_equal(ours, theirs));

    json_decref(ours);
    json_decref(theirs);
}
