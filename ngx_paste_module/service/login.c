/*
 * A worker's table of logins.  Only real credentials enter it, so wrong ones
 * cannot push them out; and only so many are looked up at a time, so wrong ones
 * cannot crowd the lane that reads depend on.
 */

#include "service/login.h"

#include <openssl/crypto.h>

#include "store/db.h"
#include "store/revocations.h"


#define SETS    1024
#define WAYS    4
#define FETCHES 128

#define COLUMNS "account, admin, anonymous, suspended, expires"


typedef struct {
    ngx_paste_login_t login;
    paste_stamp_t     stamp;
    uint64_t          epoch;
} entry_t;


/* One query, shared by all who present its credential meanwhile. */
typedef struct {
    ngx_paste_store_t *store; /* NULL when free */
    entry_t            entry;
    ngx_queue_t        waiters;
} fetch_t;


struct ngx_paste_logins_s {
    entry_t entries[SETS][WAYS];
    fetch_t fetches[FETCHES];
};


static bool
is_for(const entry_t *entry, const ngx_paste_credential_t *credential)
{
    return ngx_memcmp(&entry->login.credential, credential, sizeof(*credential))
           == 0;
}


/* The credential's entry, or else the one that it would replace. */
static entry_t *
find_entry(ngx_paste_logins_t *logins, const ngx_paste_credential_t *credential)
{
    entry_t   *set, *oldest;
    ngx_uint_t i;

    i = (credential->hash[0] << 8 | credential->hash[1]) % SETS;
    set = logins->entries[i];
    oldest = set;

    for (i = 0; i < WAYS; i++) {
        if (is_for(&set[i], credential)) {
            return &set[i];
        }

        if (set[i].stamp.deadline < oldest->stamp.deadline) {
            oldest = &set[i];
        }
    }

    return oldest;
}


/* The credential's fetch, or else a free one, or NULL. */
static fetch_t *
find_fetch(ngx_paste_logins_t *logins, const ngx_paste_credential_t *credential)
{
    fetch_t *fetch, *unused;

    unused = NULL;

    for (fetch = logins->fetches; fetch < logins->fetches + FETCHES; fetch++) {
        if (fetch->store == NULL) {
            unused = fetch;

        } else if (is_for(&fetch->entry, credential)) {
            return fetch;
        }
    }

    return unused;
}


ngx_int_t
ngx_paste_login_recall(ngx_paste_store_t *store, ngx_paste_login_t *login)
{
    u_char   key[1 + NGX_INT64_LEN], *last;
    entry_t *entry;
    fetch_t *fetch;

    if (store->logins == NULL) {
        return NGX_DECLINED;
    }

    entry = find_entry(store->logins, &login->credential);

    if (!is_for(entry, &login->credential)) {
        fetch = find_fetch(store->logins, &login->credential);

        return fetch && fetch->store ? NGX_AGAIN : NGX_DECLINED;
    }

    last = ngx_sprintf(key, "@%L", entry->login.viewer.account);

    if (!ngx_paste_revocations_are_current(store)
        || entry->epoch != ngx_paste_epoch(store)
        || !ngx_paste_stamp_holds(store, paste_bytes(key, last - key),
                                  &entry->stamp))
    {
        return NGX_AGAIN;
    }

    *login = entry->login;

    return NGX_OK;
}


static void
remember(ngx_paste_logins_t *logins, entry_t *fetched, const PGresult *result)
{
    int64_t            expires;
    entry_t           *entry;
    ngx_paste_login_t *login;

    login = &fetched->login;
    entry = find_entry(logins, &login->credential);

    if (PQntuples(result) == 0) {
        if (is_for(entry, &login->credential)) {
            ngx_memzero(entry, sizeof(entry_t));
        }

        return;
    }

    login->viewer.account = ngx_paste_db_number(result, 0, 0);
    login->viewer.admin = ngx_paste_db_number(result, 0, 1);
    login->viewer.anonymous = ngx_paste_db_number(result, 0, 2);
    login->suspended = ngx_paste_db_number(result, 0, 3);

    expires = ngx_paste_db_number(result, 0, 4);

    if (expires != 0 && expires < fetched->stamp.deadline) {
        fetched->stamp.deadline = expires;
    }

    *entry = *fetched;
}


static void
fetch_done(void *data, void *result)
{
    fetch_t          *fetch = data;
    ngx_queue_t       waiters;
    ngx_paste_login_t login;

    if (result) {
        remember(fetch->store->logins, &fetch->entry, result);
    }

    /* Whoever wakes may start another fetch, in this very place. */

    login = fetch->entry.login;
    ngx_queue_init(&waiters);
    ngx_paste_move_waiters(&waiters, &fetch->waiters);
    fetch->store = NULL;

    ngx_paste_wake(&waiters, result ? NGX_OK : NGX_PASTE_UNAVAILABLE, &login);
}


static ngx_int_t
fetch_start(fetch_t *fetch, ngx_paste_store_t *store,
            ngx_paste_credential_t *credential, ngx_str_t name)
{
    ngx_str_t            params[3];
    ngx_paste_lane_t     lane;
    ngx_paste_pg_query_t query;

    query.params = params;

    if (credential->kind == NGX_PASTE_LOGIN_OPERATOR) {
        lane = NGX_PASTE_LANE_QUERY; /* it may commit a new account */
        query.sql = "SELECT " COLUMNS " FROM paste.operator_login($1::text)";
        query.nparams = 1;
        params[0] = name;

    } else {
        lane = NGX_PASTE_LANE_READ;
        query.sql = "SELECT " COLUMNS
                    " FROM paste.login($1::bytea, $2::\"char\", $3::bytea)";
        query.nparams = 3;
        params[0] = paste_bytes(credential->hash, PASTE_HASH_LEN);
        params[1] = paste_bytes(&credential->kind, 1);
        params[2] = paste_bytes(store->admin_key_hash, PASTE_HASH_LEN);
    }

    fetch->entry = (entry_t){ .login.credential = *credential,
                              .stamp = ngx_paste_stamp(store),
                              .epoch = ngx_paste_epoch(store) };

    if (ngx_paste_db_send(store, ngx_paste_db_lane(store, lane), &query,
                          fetch_done, fetch)
        != NGX_OK)
    {
        return NGX_ERROR;
    }

    fetch->store = store;
    ngx_queue_init(&fetch->waiters);

    return NGX_OK;
}


static ngx_int_t
copy_login(ngx_paste_task_t *task, void *login)
{
    ngx_memcpy(login, task->result, sizeof(ngx_paste_login_t));

    return NGX_OK;
}


ngx_int_t
ngx_paste_login_fetch(ngx_paste_task_t *task, ngx_paste_store_t *store,
                      ngx_paste_login_t *login, ngx_str_t name)
{
    fetch_t *fetch;

    if (store->logins == NULL) {
        store->logins =
            ngx_pcalloc(ngx_cycle->pool, sizeof(ngx_paste_logins_t));
        if (store->logins == NULL) {
            return NGX_ERROR;
        }
    }

    fetch = find_fetch(store->logins, &login->credential);

    if (fetch == NULL
        || (fetch->store == NULL
            && fetch_start(fetch, store, &login->credential, name) != NGX_OK))
    {
        return NGX_PASTE_UNAVAILABLE;
    }

    ngx_paste_then(task, copy_login, login);

    return ngx_paste_wait(task, &fetch->waiters);
}


ngx_flag_t
ngx_paste_is_admin_key(ngx_paste_store_t *store,
                       const u_char       hash[PASTE_HASH_LEN])
{
    return store->has_admin_key
           && CRYPTO_memcmp(hash, store->admin_key_hash, PASTE_HASH_LEN) == 0;
}
