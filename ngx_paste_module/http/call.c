/*
 * The handler of the cold routes: see call.h.
 */

#include "http/call.h"
#include "http/response.h"
#include "model/slug.h"
#include "service/revoke.h"
#include "store/db.h"


static ngx_int_t add_key(ngx_paste_request_t *pr, json_t *args, ngx_str_t path);
static ngx_str_t describe_caller(ngx_paste_request_t *pr);
static json_t   *bytea(ngx_str_t hash);
static ngx_int_t called(ngx_paste_request_t *pr);
static ngx_int_t restore_result(ngx_paste_task_t *task, void *text);


ngx_int_t
ngx_paste_call_handler(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, ngx_paste_call_forward);

    return ngx_paste_call(pr, pr->route->sql, pr->args);
}


ngx_int_t
ngx_paste_call(ngx_paste_request_t *pr, const char *sql, json_t *args)
{
    ngx_str_t params[2];

    params[0] = describe_caller(pr);

    /* The database sees only its hash. */
    (void) json_object_del(args, "token");

    params[1] =
        args == NULL ? paste_str("{}") : ngx_paste_db_json(pr->r->pool, args);

    if (params[0].data == NULL || params[1].data == NULL) {
        return NGX_ERROR;
    }

    ngx_paste_next(pr, called);

    return ngx_paste_db_query(&pr->task, pr->store, NGX_PASTE_LANE_QUERY, sql,
                              2, params);
}


ngx_int_t
ngx_paste_bind_params(ngx_paste_request_t *pr)
{
    const char *name = pr->route->path;
    ngx_str_t  *param = pr->params;
    ngx_int_t   rc = NGX_OK;
    size_t      len;

    if (pr->input == NULL) {
        pr->args = ngx_paste_keep(pr, json_object());

    } else if (pr->input->elements != NULL) {
        return NGX_OK;
    }

    for (/* void */; rc == NGX_OK && (name = strchr(name, '{')); param++) {
        len = strcspn(++name, ".}");

        if (name[len] == '.') {
            break;
        }

        if (!paste_str_is_text(*param)) {
            return NGX_HTTP_NOT_FOUND;
        }

        if (json_object_setn_new(pr->args, name, len,
                                 paste_json_string(*param))) {
            return NGX_ERROR;
        }

        if (paste_str_is(paste_bytes(name, len), "id")) {
            rc = add_key(pr, pr->args, *param);
        }
    }

    return rc;
}


/* An id is taken exactly, but for a paste's extension. */

static ngx_int_t
add_key(ngx_paste_request_t *pr, json_t *args, ngx_str_t path)
{
    ngx_str_t id, rest, key;

    if (!paste_slug_split(&pr->task.memory, path, &id, &rest)
        || (rest.len
            && (rest.data[0] != '.'
                || pr->route->group == NGX_PASTE_GROUP_API)))
    {
        return NGX_HTTP_NOT_FOUND;
    }

    key = ngx_paste_key(pr, id);

    return key.data
                   && json_object_set_new(args, "key", paste_json_string(key))
                          == 0
               ? NGX_OK
               : NGX_ERROR;
}


static ngx_str_t
describe_caller(ngx_paste_request_t *pr)
{
    const paste_viewer_t *viewer = &pr->viewer;
    ngx_str_t             token, text, base = ngx_paste_base_url(pr);
    u_char                hash[PASTE_HASH_LEN];
    json_t               *caller;

    token = ngx_paste_header(pr->r, paste_str("x-delete-token"));

    if (token.len == 0) {
        token = paste_arg_str(pr->args, "token");
    }

    if (token.len) {
        paste_token_hash(token, hash);
        token = paste_bytes(hash, PASTE_HASH_LEN);
    }

    caller = json_pack("{s:o*, s:b, s:b, s:o*, s:o*, s:s%, s:s%}", "account",
                       viewer->account ? json_integer(viewer->account) : NULL,
                       "admin", viewer->admin, "anonymous", viewer->anonymous,
                       "credential", bytea(pr->credential), "token",
                       bytea(token), "site", pr->conf->site.data,
                       pr->conf->site.len, "base", base.data, base.len);

    text = ngx_paste_db_json(pr->r->pool, caller);
    json_decref(caller);

    return text;
}


static json_t *
bytea(ngx_str_t hash)
{
    u_char text[2 + 2 * PASTE_HASH_LEN] = "\\x";

    if (hash.len != PASTE_HASH_LEN) {
        return NULL;
    }

    ngx_hex_dump(text + 2, hash.data, hash.len);

    return paste_json_string(paste_bytes(text, sizeof(text)));
}


static ngx_int_t
called(ngx_paste_request_t *pr)
{
    ngx_str_t *text;

    text = ngx_palloc(pr->r->pool, sizeof(ngx_str_t));
    if (text == NULL) {
        return NGX_ERROR;
    }

    *text =
        ngx_paste_copy(pr->r->pool, ngx_paste_db_bytes(pr->task.result, 0, 0));
    if (text->data == NULL) {
        return NGX_ERROR;
    }

    ngx_paste_then(&pr->task, restore_result, text);

    return pr->route->flags & NGX_PASTE_REVOKES
               ? ngx_paste_tail_catch_up(&pr->task, pr->store)
               : NGX_OK;
}


static ngx_int_t
restore_result(ngx_paste_task_t *task, void *text)
{
    task->result = text;

    return NGX_OK;
}


ngx_int_t
ngx_paste_call_forward(ngx_paste_request_t *pr)
{
    ngx_str_t text = *(ngx_str_t *) pr->task.result;

    if (text.len == 0) {
        return ngx_paste_send(pr, NGX_HTTP_NO_CONTENT, text, text);
    }

    /* In the place of the copy's NUL. */

    text.data[text.len++] = '\n';

    return ngx_paste_send(pr,
                          pr->route->status ? pr->route->status : NGX_HTTP_OK,
                          paste_str("application/json"), text);
}


json_t *
ngx_paste_call_result(ngx_paste_request_t *pr)
{
    ngx_str_t *text = pr->task.result;

    return ngx_paste_keep(pr, json_loadb((const char *) text->data, text->len,
                                         JSON_DECODE_ANY, NULL));
}
