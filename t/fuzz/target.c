/*
 * A target, then a visitor's path and query: one line each.
 */

#include "fuzz.h"
#include "model/target.h"


static void
fuzz(paste_str_t input)
{
    paste_str_t    given, path, url, rest;
    paste_error_t  error;
    paste_target_t first, again;

    given = take_line(&input);
    path = take_line(&input);

    (void) paste_target_is_under(&pool, given, POLICY.base_url, &rest);
    (void) paste_target_is_under(&pool, POLICY.base_url, given, &rest);
    (void) paste_target_forward(&pool, given, path, input);

    if (!paste_target_check(&pool, given, POLICY.schemes, &first, &error)) {
        assert(error.status == 400
               && paste_str_is_text(paste_cstr(error.cause)));
        return;
    }

    assert(is_visible(first.url) && is_visible(first.host));

    /* Checking again changes nothing. */
    assert(
        paste_target_check(&pool, first.url, POLICY.schemes, &again, &error));
    assert(paste_str_equal(first.url, again.url));
    assert(paste_str_equal(first.host, again.host));

    /* A visitor cannot change the host. */
    url = paste_target_forward(&pool, first.url, path, input);
    assert(is_visible(url));

    if (first.host.len && url.len <= PASTE_TARGET_MAX) {
        assert(paste_target_check(&pool, url, POLICY.schemes, &again, &error));
        assert(paste_str_equal(first.host, again.host));
    }
}
