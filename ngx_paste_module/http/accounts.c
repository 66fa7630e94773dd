/*
 * Accounts, sessions and API keys.  The handlers here make and hash secrets;
 * sql/functions/accounts.sql does the rest.
 */

#include "http/listings.h"
#include "http/response.h"
#include "http/rounds.h"
#include "http/secrets.h"
#include "http/who.h"
#include "service/login.h"


#define PASSWORD_MIN 8
#define PASSWORD_MAX 1024


/* Has the route's function store the secret's hash, then runs step on it. */
static ngx_int_t
store_secret(ngx_paste_request_t *pr, ngx_str_t secret, ngx_paste_step_pt step)
{
    ngx_str_t *kept;

    kept = ngx_palloc(pr->task.pool, sizeof(ngx_str_t));

    if (kept == NULL || secret.data == NULL
        || ngx_paste_pass_secret(pr, "secret", secret) != NGX_OK)
    {
        return NGX_ERROR;
    }

    *kept = secret;

    ngx_paste_then(&pr->task, step, kept);

    return ngx_paste_call_rounds(pr);
}


static ngx_int_t
answer_with_key(ngx_paste_task_t *task, void *key)
{
    json_t              *answer;
    ngx_paste_request_t *pr = ngx_paste_request(task);

    answer = ngx_paste_call_result(pr);

    if (json_object_set_new(answer, "key",
                            paste_json_string(*(ngx_str_t *) key))
        != 0)
    {
        return NGX_ERROR;
    }

    return ngx_paste_send_json(pr, pr->route->status, json_incref(answer));
}


static ngx_int_t
issue_key(ngx_paste_request_t *pr)
{
    return store_secret(pr, ngx_paste_new_secret(pr), answer_with_key);
}


static ngx_int_t
create_key(ngx_paste_request_t *pr)
{
    ngx_str_t signature;

    signature = paste_arg_str(pr->args, "signature");

    if (signature.len == 0) {
        return issue_key(pr);
    }

    if (!pr->viewer.admin) {
        return ngx_paste_refuse(pr, NGX_HTTP_FORBIDDEN, "signature",
                                "is for admins only");
    }

    signature = ngx_paste_copy(pr->task.pool, signature);
    json_object_del(pr->args, "signature");

    return store_secret(pr, signature, answer_with_key);
}


static ngx_int_t
create_user(ngx_paste_request_t *pr)
{
    ngx_int_t rc;

    rc = pr->conf->signup ? NGX_OK : ngx_paste_authorize(pr, NGX_PASTE_ADMIN);

    if (rc != NGX_OK) {
        return ngx_paste_refuse(pr, rc, NULL,
                                "only an admin makes accounts on this server");
    }

    ngx_paste_next(pr, issue_key);

    return ngx_paste_pass_password(pr);
}


static ngx_int_t
change_user(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, ngx_paste_call_handler);

    return ngx_paste_pass_password(pr);
}


static ngx_int_t
change_password(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, change_user);

    return ngx_paste_pass_guess(pr, "current_password");
}


/* Sessions are for browsers, so no other site's page may open or close one. */
static ngx_int_t
pass_cookie(ngx_paste_request_t *pr)
{
    ngx_int_t rc;

    rc = ngx_paste_same_origin(pr);
    if (rc != NGX_OK) {
        return rc;
    }

    return ngx_paste_pass_secret(pr, "cookie", ngx_paste_get_cookie(pr));
}


static ngx_int_t
give_cookie(ngx_paste_task_t *task, void *secret)
{
    return ngx_paste_set_cookie(ngx_paste_request(task), *(ngx_str_t *) secret);
}


static ngx_int_t
open_session(ngx_paste_request_t *pr)
{
    return store_secret(pr, ngx_paste_new_secret(pr), give_cookie);
}


static ngx_int_t
pass_key(ngx_paste_request_t *pr, ngx_str_t key)
{
    u_char hash[PASTE_HASH_LEN];

    paste_token_hash(key, hash);

    if (json_object_set_new(
            pr->args, "admin_key",
            json_boolean(ngx_paste_is_admin_key(pr->store, hash)))
            != 0
        || ngx_paste_pass_secret(pr, "key", key) != NGX_OK)
    {
        return NGX_ERROR;
    }

    return ngx_paste_charge_writes(pr, 1);
}


ngx_int_t
ngx_paste_sign_in(ngx_paste_request_t *pr)
{
    bool      name, password;
    ngx_int_t rc;
    ngx_str_t key;

    key = paste_arg_str(pr->args, "key");
    name = json_object_get(pr->args, "name") != NULL;
    password = json_object_get(pr->args, "password") != NULL;

    if (key.len && (name || password)) {
        return ngx_paste_refuse(pr, NGX_HTTP_BAD_REQUEST, "key",
                                "cannot be given with a name or a password");
    }

    if (key.len == 0 && !(name && password)) {
        return ngx_paste_refuse(pr, NGX_HTTP_BAD_REQUEST,
                                name ? "password" : "name", "is required");
    }

    rc = pass_cookie(pr);
    if (rc != NGX_OK) {
        return rc;
    }

    ngx_paste_next(pr, open_session);

    return key.len ? pass_key(pr, key) : ngx_paste_pass_guess(pr, "password");
}


static ngx_int_t
sign_in(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, ngx_paste_call_forward);

    return ngx_paste_sign_in(pr);
}


static ngx_int_t
answer_without_cookie(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, ngx_paste_call_forward);

    return ngx_paste_set_cookie(pr, paste_str(""));
}


static ngx_int_t
sign_out(ngx_paste_request_t *pr)
{
    ngx_paste_next(pr, answer_without_cookie);
    ngx_paste_next(pr, ngx_paste_call_rounds);

    return pass_cookie(pr);
}


static const paste_field_t new_user[] = {
    { "name", &paste_type_text, PASTE_REQUIRED, 1, 64 },
    { "password", &paste_type_secret, PASTE_REQUIRED, PASSWORD_MIN,
      PASSWORD_MAX },
    { "admin", &paste_type_boolean },
    { 0 },
};

static const paste_field_t new_password[] = {
    { "current_password", &paste_type_secret, PASTE_REQUIRED, 1, PASSWORD_MAX },
    { "password", &paste_type_secret, PASTE_REQUIRED, PASSWORD_MIN,
      PASSWORD_MAX },
    { 0 },
};

static const paste_field_t user_changes[] = {
    { "suspended", &paste_type_boolean },
    { "admin", &paste_type_boolean },
    { "password", &paste_type_secret, 0, PASSWORD_MIN, PASSWORD_MAX },
    { 0 },
};

static const paste_field_t user_filters[] = {
    { .include = ngx_paste_page_fields },
    { "q", &paste_type_text, .max = 80 },
    { 0 },
};

const paste_field_t ngx_paste_session_fields[] = {
    { "name", &paste_type_text, 0, 1, 80 },
    { "password", &paste_type_secret, 0, 1, PASSWORD_MAX },
    { "key", &paste_type_secret, 0, 1, 1024 },
    { 0 },
};

static const paste_field_t key_holder[] = {
    { "user", &paste_type_text, .max = 80 },
    { 0 },
};

static const paste_field_t new_key[] = {
    { "name", &paste_type_text, .max = 100 },
    { "signature", &paste_type_word, 0, 10, 128 },
    { .include = key_holder },
    { 0 },
};


const ngx_paste_route_t ngx_paste_account_routes[] = {

    { NGX_HTTP_POST, "v1/users", NGX_PASTE_GROUP_API, NGX_PASTE_ANYONE,
      NGX_PASTE_RATED, .fields = new_user, .handler = create_user,
      .sql = NGX_PASTE_CALL("create_user"), .status = NGX_HTTP_CREATED,
      .summary = "Make an account: for admins, or anyone under paste_signup",
      .answer = "NewAccount" },

    { NGX_HTTP_GET, "v1/users/me", NGX_PASTE_GROUP_API, NGX_PASTE_OWNER,
      .fields = ngx_paste_no_fields, .sql = NGX_PASTE_CALL("show_me"),
      .summary = "Show your account", .answer = "Account" },

    { NGX_HTTP_PATCH, "v1/users/me", NGX_PASTE_GROUP_API, NGX_PASTE_USER,
      NGX_PASTE_REVOKES, .fields = new_password, .handler = change_password,
      .sql = NGX_PASTE_CALL("change_user"),
      .summary = "Change your password, and end your other sessions",
      .answer = "Account" },

    { NGX_HTTP_DELETE, "v1/users/me", NGX_PASTE_GROUP_API, NGX_PASTE_OWNER,
      NGX_PASTE_RATED | NGX_PASTE_REVOKES, .fields = ngx_paste_no_fields,
      .handler = ngx_paste_rounds_handler, .sql = NGX_PASTE_CALL("delete_user"),
      .status = NGX_HTTP_NO_CONTENT,
      .summary = "Delete your account and all that it owns" },

    { NGX_HTTP_POST, "v1/sessions", NGX_PASTE_GROUP_API, NGX_PASTE_PUBLIC,
      NGX_PASTE_REVOKES, .fields = ngx_paste_session_fields, .handler = sign_in,
      .sql = NGX_PASTE_CALL("open_session"), .status = NGX_HTTP_CREATED,
      .summary = "Sign in with a name and a password, or with an API key",
      .answer = "Account" },

    { NGX_HTTP_DELETE, "v1/sessions", NGX_PASTE_GROUP_API, NGX_PASTE_PUBLIC,
      NGX_PASTE_RATED | NGX_PASTE_REVOKES, .fields = ngx_paste_no_fields,
      .handler = sign_out, .sql = NGX_PASTE_CALL("close_session"),
      .status = NGX_HTTP_NO_CONTENT, .summary = "Sign out" },

    { NGX_HTTP_GET, "v1/keys", NGX_PASTE_GROUP_API, NGX_PASTE_USER,
      .fields = key_holder, .sql = NGX_PASTE_CALL("list_keys"),
      .summary = "List your API keys", .answer = "KeyPage" },

    { NGX_HTTP_POST, "v1/keys", NGX_PASTE_GROUP_API, NGX_PASTE_USER,
      NGX_PASTE_RATED, .fields = new_key, .handler = create_key,
      .sql = NGX_PASTE_CALL("create_key"), .status = NGX_HTTP_CREATED,
      .summary = "Make an API key", .answer = "NewKey" },

    { NGX_HTTP_DELETE, "v1/keys/{number}", NGX_PASTE_GROUP_API, NGX_PASTE_USER,
      NGX_PASTE_REVOKES, .fields = key_holder,
      .sql = NGX_PASTE_CALL("delete_key"), .status = NGX_HTTP_NO_CONTENT,
      .summary = "Revoke an API key" },

    { NGX_HTTP_GET, "v1/admin/users", NGX_PASTE_GROUP_API, NGX_PASTE_ADMIN,
      .fields = user_filters, .sql = NGX_PASTE_CALL("list_users"),
      .summary = "List accounts by name", .answer = "AccountPage" },

    { NGX_HTTP_PATCH, "v1/admin/users/{user}", NGX_PASTE_GROUP_API,
      NGX_PASTE_ADMIN, NGX_PASTE_REVOKES, .fields = user_changes,
      .handler = change_user, .sql = NGX_PASTE_CALL("change_user"),
      .summary = "Suspend an account, or set its role or password",
      .answer = "Account" },

    { NGX_HTTP_DELETE, "v1/admin/users/{user}", NGX_PASTE_GROUP_API,
      NGX_PASTE_ADMIN, NGX_PASTE_REVOKES, .fields = ngx_paste_no_fields,
      .handler = ngx_paste_rounds_handler, .sql = NGX_PASTE_CALL("delete_user"),
      .status = NGX_HTTP_NO_CONTENT,
      .summary = "Delete an account and all that it owns" },

    { 0 },
};
