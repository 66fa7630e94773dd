/*
 * Passwords: scrypt, on a thread.  A hash reads "$scrypt$ln=15$SALT$KEY", with
 * r = 8 and p = 1; the salt is used as the text that it is.
 */

#include "service/password.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "async/thread.h"
#include "model/id.h"


#define PREFIX "$scrypt$ln="

#define COST       15 /* log2 N: 32 MB */
#define MAX_MEMORY (160 * 1024 * 1024L)
#define KEY_LEN    32

#define SETTING_LEN (sizeof(PREFIX "15$$") - 1 + PASTE_TOKEN_LEN)
#define HASH_LEN    (SETTING_LEN + 2 * (size_t) KEY_LEN)


typedef struct {
    ngx_str_t password;
    ngx_str_t expected;
    bool     *matches; /* NULL when only hashing */
    u_char    hash[HASH_LEN];
} derivation_t;


/* Completes a hash that has its cost and salt. */
static ngx_int_t
derive(const paste_pool_t *pool, void *data)
{
    derivation_t *d = data;
    u_char        key[KEY_LEN], *cost;
    ngx_int_t     log_n;

    cost = d->hash + sizeof(PREFIX) - 1;
    log_n = ngx_atoi(cost, 2);

    if (log_n < 1 || log_n > 30
        || !EVP_PBE_scrypt((const char *) d->password.data, d->password.len,
                           cost + sizeof("15$") - 1, PASTE_TOKEN_LEN,
                           (uint64_t) 1 << log_n, 8, 1, MAX_MEMORY, key,
                           KEY_LEN))
    {
        return NGX_ERROR;
    }

    ngx_hex_dump(d->hash + SETTING_LEN, key, KEY_LEN);

    if (d->matches) {
        *d->matches =
            d->expected.len == HASH_LEN
            && CRYPTO_memcmp(d->hash, d->expected.data, HASH_LEN) == 0;
    }

    return NGX_OK;
}


/* With a new salt. */
static derivation_t *
derivation_create(ngx_paste_task_t *task, ngx_str_t password)
{
    u_char        salt[PASTE_TOKEN_LEN];
    derivation_t *d;

    d = ngx_pcalloc(task->pool, sizeof(derivation_t));
    if (d == NULL) {
        return NULL;
    }

    d->password = ngx_paste_copy(task->pool, password);

    if (d->password.data == NULL || !paste_token_create(salt)) {
        return NULL;
    }

    ngx_sprintf(d->hash, PREFIX "%02d$%*s$", COST, sizeof(salt), salt);

    return d;
}


ngx_int_t
ngx_paste_password_hash(ngx_paste_task_t *task, ngx_str_t password,
                        ngx_str_t *hash)
{
    derivation_t *d;

    d = derivation_create(task, password);
    if (d == NULL) {
        return NGX_ERROR;
    }

    *hash = paste_bytes(d->hash, HASH_LEN);

    return ngx_paste_offload(task, derive, d);
}


ngx_int_t
ngx_paste_password_verify(ngx_paste_task_t *task, ngx_str_t password,
                          ngx_str_t hash, bool *matches)
{
    derivation_t *d;

    d = derivation_create(task, password);
    if (d == NULL) {
        return NGX_ERROR;
    }

    d->matches = matches;

    if (hash.len == HASH_LEN) {
        d->expected = ngx_paste_copy(task->pool, hash);
        if (d->expected.data == NULL) {
            return NGX_ERROR;
        }

        ngx_memcpy(d->hash, hash.data, SETTING_LEN);
    }

    return ngx_paste_offload(task, derive, d);
}
