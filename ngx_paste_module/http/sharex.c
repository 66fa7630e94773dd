/*
 * A custom uploader for ShareX, and the route that it sends to.
 *
 * One profile has one form for images, files, text and URLs.  Its "{input}" is
 * the URL to shorten, but beside a text's file it is that text again.
 */

#include "http/item.h"
#include "http/response.h"
#include "http/upload.h"
#include "model/media.h"
#include "model/upload.h"


#define UPLOAD_PATH "-/sharex"


static json_t   *decode(paste_check_t *check, const paste_field_t *table,
                        paste_input_t *input);
static ngx_int_t send_profile(ngx_paste_request_t *pr);
static ngx_int_t upload(ngx_paste_request_t *pr);


static const paste_field_t fields[] = {
    { "file", &paste_type_content },
    { "shorten", &paste_type_target, .as = "target" },
    { .include = paste_common_fields },
    { .include = paste_paste_options },
    { .include = paste_link_options },
    { 0 },
};

static const ngx_paste_dialect_t sharex = { decode, ngx_paste_refuse_text };


const ngx_paste_route_t ngx_paste_sharex_routes[] = {
    { NGX_HTTP_GET, "sharex.sxcu", NGX_PASTE_GROUP_CLIENTS, NGX_PASTE_ANYONE, 0,
      &sharex, NULL, send_profile },

    { NGX_HTTP_POST, UPLOAD_PATH, NGX_PASTE_GROUP_CLIENTS, NGX_PASTE_CREATOR,
      NGX_PASTE_RATED | NGX_PASTE_LARGE, &sharex, fields, upload },

    { 0 },
};


static json_t *
decode(paste_check_t *check, const paste_field_t *table, paste_input_t *input)
{
    json_t *object;

    object = paste_decode_upload(check, table, input);

    if (object != NULL && input->content.len) {
        json_object_del(object, "shorten");
    }

    return object;
}


/* The key that it was asked for with, unless ShareX would mangle that. */

static ngx_str_t
key_to_embed(ngx_paste_request_t *pr)
{
    ngx_str_t key;

    key = ngx_paste_header(pr->r, paste_str("authorization"));

    if (!paste_str_is(paste_str_split(&key, ' '), "bearer")) {
        key = ngx_paste_header(pr->r, paste_str("x-api-key"));
    }

    return paste_str_is_word(key, "-._~+/=") ? key : paste_str("");
}


static ngx_int_t
send_profile(ngx_paste_request_t *pr)
{
    ngx_str_t url;

    url = ngx_paste_url(pr, UPLOAD_PATH, paste_str(""));

    if (url.data == NULL
        || ngx_paste_add_header(
               pr, paste_str("Content-Disposition"),
               paste_str("attachment; filename=\"sharex.sxcu\""))
               != NGX_OK)
    {
        return NGX_ERROR;
    }

    /* clang-format off */
    return ngx_paste_send_json(pr, NGX_HTTP_OK, json_pack(
        "{ss ss ss so s{so} ss s{ss} ss ss ss ss}",
        "Version", "14.0.0",
        "DestinationType",
            "ImageUploader, TextUploader, FileUploader, URLShortener",
        "RequestMethod", "POST",
        "RequestURL", paste_json_string(url),
        "Headers", "X-Api-Key", paste_json_string(key_to_embed(pr)),
        "Body", "MultipartFormData",
        "Arguments", "shorten", "{input}",
        "FileFormName", "file",
        "URL", "{json:url}",
        "DeletionURL", "{json:deletion_url}",
        "ErrorMessage", "{response}"));
    /* clang-format on */
}


static ngx_int_t
answer(ngx_paste_request_t *pr)
{
    bool           file;
    ngx_str_t      id, url, confirm;
    paste_draft_t *draft = pr->task.result;

    /* Text is for reading on its page; an image is for embedding. */
    file = draft->item.kind == PASTE_PASTE
           && !paste_media_is_text(draft->item.media);

    id = paste_key_id(draft->item.key);
    url = ngx_paste_url(pr, file ? "raw/" : "", id);
    confirm = ngx_paste_url(pr, "-/delete/", id);

    if (url.data == NULL || confirm.data == NULL) {
        return NGX_ERROR;
    }

    return ngx_paste_send_json(
        pr, NGX_HTTP_OK,
        json_pack("{so so}", "url", paste_json_string(url), "deletion_url",
                  draft->token.len ? json_sprintf(
                      "%.*s?token=%.*s", (int) confirm.len, confirm.data,
                      (int) draft->token.len, draft->token.data)
                                   : json_string("")));
}


static ngx_int_t
upload(ngx_paste_request_t *pr)
{
    return ngx_paste_upload(pr, answer);
}
