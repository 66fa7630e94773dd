/*
 * What curl, hastebin and ShareX have in common: see upload.h.
 */

#include "http/item.h"
#include "http/response.h"
#include "http/upload.h"


static ngx_int_t take_password(ngx_paste_request_t *pr);
static ngx_int_t give_token(ngx_paste_request_t *pr);


ngx_int_t
ngx_paste_add_field(ngx_paste_request_t *pr, const char *name, ngx_str_t value)
{
    json_t       *object, *checked;
    paste_check_t check = { &pr->task.memory, &pr->input->policy,
                            &pr->task.error };

    object =
        ngx_paste_keep(pr, json_pack("{so}", name, paste_json_string(value)));
    if (object == NULL) {
        return NGX_ERROR;
    }

    checked = ngx_paste_keep(
        pr, paste_fields_check(&check, pr->route->fields, object));
    if (checked == NULL) {
        return pr->task.error.status ? (ngx_int_t) pr->task.error.status
                                     : NGX_ERROR;
    }

    return json_object_update(pr->args, checked) == 0 ? NGX_OK : NGX_ERROR;
}


ngx_int_t
ngx_paste_upload(ngx_paste_request_t *pr, ngx_paste_handler_pt answer)
{
    if (pr->input->source.content.len && json_object_get(pr->args, "content")) {
        return ngx_paste_refuse(pr, NGX_HTTP_BAD_REQUEST, "content_base64",
                                "is a second paste in one request");
    }

    ngx_paste_next(pr, answer);
    ngx_paste_next(pr, give_token);
    ngx_paste_next(pr, ngx_paste_create_item);

    return take_password(pr);
}


static ngx_int_t
take_password(ngx_paste_request_t *pr)
{
    ngx_str_t password = ngx_paste_header(pr->r, paste_str("x-password"));

    if (password.data == NULL) {
        return NGX_OK;
    }

    if (json_object_get(pr->args, "password")) {
        return ngx_paste_refuse(pr, NGX_HTTP_BAD_REQUEST, "password",
                                "is given in X-Password as well");
    }

    return ngx_paste_add_field(pr, "password", password);
}


static ngx_int_t
give_token(ngx_paste_request_t *pr)
{
    paste_draft_t *draft = pr->task.result;

    return draft->token.len ? ngx_paste_add_header(
               pr, paste_str("X-Delete-Token"), draft->token)
                            : NGX_OK;
}
