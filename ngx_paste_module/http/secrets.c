/*
 * Secrets in args: see secrets.h.
 */

#include "http/secrets.h"

#include "http/call.h"
#include "http/who.h"
#include "service/password.h"


typedef struct {
    ngx_str_t password;
    ngx_str_t hash;
    bool      matches;
} guess_t;


static ngx_int_t
set_arg(ngx_paste_request_t *pr, const char *name, ngx_str_t value)
{
    return json_object_set_new(pr->args, name, paste_json_string(value)) == 0
               ? NGX_OK
               : NGX_ERROR;
}


ngx_int_t
ngx_paste_pass_secret(ngx_paste_request_t *pr, const char *name,
                      ngx_str_t secret)
{
    u_char hash[PASTE_HASH_LEN], hex[2 * PASTE_HASH_LEN];

    paste_token_hash(secret, hash);
    ngx_hex_dump(hex, hash, PASTE_HASH_LEN);

    return set_arg(pr, name, paste_bytes(hex, sizeof(hex)));
}


static ngx_int_t
set_password(ngx_paste_task_t *task, void *hash)
{
    return set_arg(ngx_paste_request(task), "password", *(ngx_str_t *) hash);
}


ngx_int_t
ngx_paste_pass_password(ngx_paste_request_t *pr)
{
    ngx_str_t password, *hash;

    password = paste_arg_str(pr->args, "password");

    if (password.len == 0) {
        return NGX_OK;
    }

    hash = ngx_palloc(pr->task.pool, sizeof(ngx_str_t));
    if (hash == NULL) {
        return NGX_ERROR;
    }

    ngx_paste_then(&pr->task, set_password, hash);

    return ngx_paste_password_hash(&pr->task, password, hash);
}


static ngx_int_t
set_checked(ngx_paste_task_t *task, void *data)
{
    guess_t *guess = data;

    return set_arg(ngx_paste_request(task), "checked",
                   guess->matches ? guess->hash : paste_str(""));
}


static ngx_int_t
verify_guess(ngx_paste_task_t *task, void *data)
{
    guess_t *guess = data;

    guess->hash =
        paste_arg_str(ngx_paste_call_result(ngx_paste_request(task)), "hash");

    ngx_paste_then(task, set_checked, guess);

    return ngx_paste_password_verify(task, guess->password, guess->hash,
                                     &guess->matches);
}


/* The subject is a name in any case, or else the viewer. */
static ngx_int_t
charge_guess(ngx_paste_request_t *pr, ngx_str_t name)
{
    ngx_str_t subject;

    subject.data = ngx_pnalloc(pr->task.pool, name.len + 1 + NGX_INT64_LEN);
    if (subject.data == NULL) {
        return NGX_ERROR;
    }

    subject.len = ngx_sprintf(subject.data, "%V@%L", &name, pr->viewer.account)
                  - subject.data;

    ngx_strlow(subject.data, subject.data, subject.len);

    return ngx_paste_charge_guess(pr, subject);
}


ngx_int_t
ngx_paste_pass_guess(ngx_paste_request_t *pr, const char *field)
{
    json_t   *whose;
    guess_t  *guess;
    ngx_int_t rc;

    rc = charge_guess(pr, paste_arg_str(pr->args, "name"));
    if (rc != NGX_OK) {
        return rc;
    }

    guess = ngx_palloc(pr->task.pool, sizeof(guess_t));
    if (guess == NULL) {
        return NGX_ERROR;
    }

    guess->password =
        ngx_paste_copy(pr->task.pool, paste_arg_str(pr->args, field));

    json_object_del(pr->args, field);

    whose = ngx_paste_keep(
        pr, json_pack("{s:O*}", "name", json_object_get(pr->args, "name")));

    if (guess->password.data == NULL || whose == NULL) {
        return NGX_ERROR;
    }

    ngx_paste_then(&pr->task, verify_guess, guess);

    return ngx_paste_call(pr, NGX_PASTE_CALL("password_of"), whose);
}
