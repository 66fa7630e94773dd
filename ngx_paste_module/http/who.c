/*
 * Works out the viewer: from an API key, else the operator's login, else the
 * cookie.  The last two, and a Basic password, are sent by a browser unasked,
 * so they write only from our own pages.
 */

#include "http/who.h"

#include "http/operator.h"
#include "service/login.h"


typedef struct {
    ngx_paste_login_t    login;
    ngx_paste_operator_t vouched;
    bool                 unasked;
} claim_t;


/* The credentials of this scheme ("bearer") in the Authorization header. */
static ngx_str_t
authorization(ngx_http_request_t *r, const char *scheme)
{
    ngx_str_t value;

    if (r->headers_in.authorization) {
        value = r->headers_in.authorization->value;

        if (paste_str_is(paste_str_split(&value, ' '), scheme)) {
            return paste_str_trim(value);
        }
    }

    return paste_str("");
}


/* Not ngx_http_auth_basic_user(), whose traces http/operator.c looks for. */
static ngx_str_t
basic_password(ngx_http_request_t *r)
{
    ngx_str_t encoded, pair;

    encoded = authorization(r, "basic");

    if (encoded.len == 0) {
        return encoded;
    }

    pair.data = ngx_pnalloc(r->pool, ngx_base64_decoded_length(encoded.len));

    if (pair.data == NULL || ngx_decode_base64(&pair, &encoded) != NGX_OK) {
        return paste_str("");
    }

    paste_str_split(&pair, ':');

    return pair;
}


/* False if there is no secret to go by. */
static bool
present(claim_t *claim, u_char kind, ngx_str_t secret)
{
    if (secret.len == 0) {
        return false;
    }

    claim->login.credential.kind = kind;
    paste_token_hash(secret, claim->login.credential.hash);

    return true;
}


/* The Authorization header may be meant for the operator instead. */
static bool
present_if_ours(ngx_paste_request_t *pr, claim_t *claim, ngx_str_t secret)
{
    return present(claim, NGX_PASTE_LOGIN_KEY, secret)
           && (paste_str_starts(secret, paste_str(PASTE_KEY_PREFIX))
               || ngx_paste_is_admin_key(pr->store,
                                         claim->login.credential.hash));
}


/* On a read, a refusal would tell a private paste from a missing one. */
static ngx_int_t
turn_away(ngx_paste_request_t *pr, ngx_int_t rc)
{
    if (rc != NGX_DECLINED
        && (rc == NGX_ERROR || pr->route->group != NGX_PASTE_GROUP_READ))
    {
        return rc;
    }

    pr->task.error = (paste_error_t){ 0 };
    pr->retry_after = 0;

    return NGX_OK;
}


static bool
takes_cookies(ngx_paste_request_t *pr)
{
    return pr->route->dialect == NULL || !pr->route->dialect->no_cookies;
}


/* NGX_DECLINED for a stranger. */
static ngx_int_t
find_claim(ngx_paste_request_t *pr, claim_t *claim)
{
    ngx_int_t rc;
    ngx_str_t bearer;

    bearer = authorization(pr->r, "bearer");

    if (present_if_ours(pr, claim, bearer)
        || present(claim, NGX_PASTE_LOGIN_KEY,
                   ngx_paste_header(pr->r, paste_str("x-api-key")))
        || present(claim, NGX_PASTE_LOGIN_KEY, paste_arg_str(pr->args, "key")))
    {
        return NGX_OK;
    }

    claim->unasked = true;

    if (present_if_ours(pr, claim, basic_password(pr->r))) {
        return NGX_OK;
    }

    if (takes_cookies(pr)) {
        rc = ngx_paste_operator_login(pr, &claim->vouched);

        if (rc == NGX_OK) {
            claim->login.credential.kind = NGX_PASTE_LOGIN_OPERATOR;
            paste_token_hash(claim->vouched.name, claim->login.credential.hash);
        }

        if (rc != NGX_DECLINED) {
            return rc;
        }

        claim->vouched.admin = false;

        if (present(claim, NGX_PASTE_LOGIN_COOKIE, ngx_paste_get_cookie(pr))) {
            return NGX_OK;
        }
    }

    /* Nobody else has a use for it: a registered signature, or a mistake. */

    claim->unasked = false;

    return present(claim, NGX_PASTE_LOGIN_KEY, bearer) ? NGX_OK : NGX_DECLINED;
}


/* NGX_DECLINED for a stranger. */
static ngx_int_t
judge_claim(ngx_paste_request_t *pr, claim_t *claim)
{
    if (claim->login.viewer.account == 0) {
        return claim->login.credential.kind == NGX_PASTE_LOGIN_COOKIE
                   ? NGX_DECLINED
                   : ngx_paste_refuse(pr, NGX_HTTP_UNAUTHORIZED, NULL,
                                      "the API key is wrong or revoked");
    }

    if (claim->login.suspended) {
        return ngx_paste_refuse(pr, NGX_HTTP_FORBIDDEN, NULL,
                                "this account is suspended");
    }

    /* A protocol that takes no cookies is one that writes with GET. */

    if (claim->unasked
        && !(pr->r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD)
             && takes_cookies(pr)))
    {
        return ngx_paste_same_origin(pr);
    }

    return NGX_OK;
}


static ngx_int_t
settle_claim(ngx_paste_task_t *task, void *data)
{
    claim_t             *claim = data;
    ngx_int_t            rc;
    ngx_paste_request_t *pr = ngx_paste_request(task);

    rc = judge_claim(pr, claim);
    if (rc != NGX_OK) {
        return turn_away(pr, rc);
    }

    pr->viewer = claim->login.viewer;
    pr->viewer.admin |= claim->vouched.admin;
    pr->viewer.cookie = claim->login.credential.kind != NGX_PASTE_LOGIN_KEY;

    if (claim->login.credential.kind != NGX_PASTE_LOGIN_OPERATOR) {
        pr->credential =
            paste_bytes(claim->login.credential.hash, PASTE_HASH_LEN);
    }

    return NGX_OK;
}


/* The admin key, and paste_admin without a name, need no database. */
static bool
claims_first_account(ngx_paste_request_t *pr, claim_t *claim)
{
    ngx_paste_credential_t *credential = &claim->login.credential;

    if (credential->kind == NGX_PASTE_LOGIN_OPERATOR) {
        return claim->vouched.name.len == 0;
    }

    return credential->kind == NGX_PASTE_LOGIN_KEY
           && ngx_paste_is_admin_key(pr->store, credential->hash);
}


ngx_int_t
ngx_paste_identify(ngx_paste_request_t *pr)
{
    claim_t  *claim;
    ngx_int_t rc;

    if (pr->identified) {
        return NGX_OK;
    }

    pr->identified = 1;

    claim = ngx_pcalloc(pr->r->pool, sizeof(claim_t));
    if (claim == NULL) {
        return NGX_ERROR;
    }

    rc = find_claim(pr, claim);
    if (rc != NGX_OK) {
        return turn_away(pr, rc);
    }

    if (claims_first_account(pr, claim)) {
        claim->login.viewer.account = PASTE_ADMIN_ACCOUNT;
        claim->login.viewer.admin = true;

        return settle_claim(&pr->task, claim);
    }

    rc = ngx_paste_login_recall(pr->store, &claim->login);

    if (rc == NGX_OK) {
        return settle_claim(&pr->task, claim);
    }

    if (rc == NGX_DECLINED
        && claim->login.credential.kind != NGX_PASTE_LOGIN_OPERATOR)
    {
        rc = ngx_paste_charge_login(pr);
        if (rc != NGX_OK) {
            return turn_away(pr, rc);
        }
    }

    ngx_paste_then(&pr->task, settle_claim, claim);

    return ngx_paste_login_fetch(&pr->task, pr->store, &claim->login,
                                 claim->vouched.name);
}


void
ngx_paste_forget_viewer(ngx_paste_request_t *pr)
{
    pr->identified = 0;
    pr->viewer = (paste_viewer_t){ 0 };
    pr->credential = paste_bytes(NULL, 0);
    pr->task.error = (paste_error_t){ 0 };
    pr->retry_after = 0;
}


ngx_int_t
ngx_paste_authorize(ngx_paste_request_t *pr, ngx_paste_access_t access)
{
    if (access == NGX_PASTE_CREATOR) {
        access = pr->conf->anyone_creates ? NGX_PASTE_ANYONE : NGX_PASTE_USER;
    }

    if (access == NGX_PASTE_PUBLIC || access == NGX_PASTE_ANYONE) {
        return NGX_OK;
    }

    if (pr->viewer.account == 0
        || (pr->viewer.anonymous && access != NGX_PASTE_OWNER))
    {
        return ngx_paste_refuse(pr, NGX_HTTP_UNAUTHORIZED, NULL,
                                "this needs an account: sign in, or send an "
                                "API key as \"Authorization: Bearer KEY\"");
    }

    if (access == NGX_PASTE_ADMIN && !pr->viewer.admin) {
        return ngx_paste_refuse(pr, NGX_HTTP_FORBIDDEN, NULL,
                                "only an admin may do this");
    }

    return NGX_OK;
}
