/*
 * PATCH of a link.  A first call finds whether the viewer may change it, before
 * any password is hashed for them; a second makes the change.
 */

#include "http/call.h"
#include "http/secrets.h"
#include "http/who.h"
#include "model/clock.h"
#include "model/rules.h"


static const paste_field_t destinations[] = {
    { "target", &paste_type_target },
    { "rules", &paste_type_rules, PASTE_NULLABLE },
    { 0 },
};

static const paste_field_t changes[] = {
    { .include = destinations },
    { "title", &paste_type_text, PASTE_NULLABLE, .max = 1024 },
    { "tags", &paste_type_tags, PASTE_NULLABLE },
    { "expires_in", &paste_type_duration },
    { "expires_at", &paste_type_time, PASTE_NULLABLE },
    { "starts_at", &paste_type_time, PASTE_NULLABLE },
    { "max_visits", &paste_type_integer, PASTE_NULLABLE, 1, INT32_MAX,
      .as = "max_uses" },
    { "password", &paste_type_secret, PASTE_NULLABLE, 1, 1024 },
    { "redirect", &paste_type_redirect, PASTE_NULLABLE },
    { "forward_query", &paste_type_boolean },
    { "forward_path", &paste_type_boolean },
    { 0 },
};


/*
 * A link's hosts are those of its target and of its rules.  To change one of
 * the two, both are checked and both are written.
 */
static ngx_int_t
complete_destinations(ngx_paste_request_t *pr, json_t *link)
{
    json_t       *target, *rules, *both;
    paste_check_t check = { .pool = &pr->task.memory,
                            .policy = &pr->input->policy,
                            .error = &pr->task.error };

    target = json_object_get(pr->args, "target");
    rules = json_object_get(pr->args, "rules");

    if (target == NULL && rules == NULL) {
        return NGX_OK;
    }

    both = ngx_paste_keep(
        pr,
        json_pack("{s:O, s:O}", "target",
                  target ? target : json_object_get(link, "target"), "rules",
                  json_object_get(rules ? pr->input->decoded : link, "rules")));
    if (both == NULL) {
        return NGX_ERROR;
    }

    both = paste_fields_check(&check, destinations, both);
    if (both == NULL) {
        return pr->task.error.status;
    }

    if (json_object_update_new(pr->args, both) != 0) {
        return NGX_ERROR;
    }

    return ngx_paste_charge_bytes(pr,
                                  paste_arg_str(pr->args, "target").len
                                      + paste_arg_str(pr->args, "rules").len);
}


static ngx_int_t
resolve_expiry(ngx_paste_request_t *pr)
{
    bool           given;
    int64_t        expires_at;
    paste_origin_t origin = { .expiry = pr->conf->expiry,
                              .now = ngx_paste_now() };

    if (!paste_draft_expiry(&origin, pr->args, PASTE_NEVER, &expires_at, &given,
                            &pr->task.error))
    {
        return pr->task.error.status;
    }

    if (given
        && json_object_set_new(pr->args, "expires_at", json_integer(expires_at))
               != 0)
    {
        return NGX_ERROR;
    }

    return NGX_OK;
}


static ngx_int_t
change_link(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, ngx_paste_call_handler);
    ngx_paste_next(pr, ngx_paste_pass_password);
    ngx_paste_next(pr, resolve_expiry);

    return complete_destinations(pr, ngx_paste_call_result(pr));
}


static ngx_int_t
edit_link(ngx_paste_request_t *pr)
{
    json_t *which;

    which = ngx_paste_keep(
        pr, json_pack("{s:O}", "key", json_object_get(pr->args, "key")));
    if (which == NULL) {
        return NGX_ERROR;
    }

    ngx_paste_next(pr, change_link);

    return ngx_paste_call(pr, NGX_PASTE_CALL("link_to_edit"), which);
}


const ngx_paste_route_t ngx_paste_edit_routes[] = {

    { NGX_HTTP_PATCH, "v1/links/{id}", NGX_PASTE_GROUP_API, NGX_PASTE_ANYONE,
      NGX_PASTE_RATED | NGX_PASTE_REVOKES, .fields = changes,
      .handler = edit_link, .sql = NGX_PASTE_CALL("edit_link"),
      .summary = "Change a link: for its owner, an admin or X-Delete-Token",
      .answer = "OwnLink" },

    { 0 },
};
