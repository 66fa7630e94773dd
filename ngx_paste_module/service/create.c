/*
 * The way of a create: hash passwords and store large bodies, then insert, and
 * go round again with the drafts whose ids were taken.
 */

#include "async/thread.h"
#include "service/create.h"
#include "service/password.h"
#include "service/snowflake.h"
#include "store/body.h"
#include "store/items.h"
#include "store/shared.h"


typedef struct {
    ngx_paste_store_t *store;
    paste_draft_t     *drafts;
    ngx_uint_t         count;
    ngx_uint_t         prepared;

    ngx_paste_parcel_t *parcels; /* of the round in flight */
    ngx_uint_t          nparcels;
} creation_t;


static ngx_int_t prepare(ngx_paste_task_t *task, void *data);
static ngx_int_t hash_password(ngx_paste_task_t *task, void *data);
static ngx_int_t measure(const paste_pool_t *pool, void *draft);
static ngx_int_t store_body(ngx_paste_task_t *task, void *data);
static ngx_int_t insert(ngx_paste_task_t *task, void *data);
static bool      mint(ngx_paste_store_t *store, paste_draft_t *draft,
                      const paste_pool_t *pool);
static ngx_int_t ensure_minter(ngx_paste_store_t *store);
static ngx_int_t inserted(ngx_paste_task_t *task, void *data);
static void      settle(paste_draft_t *draft, ngx_paste_verdict_t verdict);


#define is_undecided(draft) ((draft)->status == 0 && (draft)->error.status == 0)


ngx_int_t
ngx_paste_create(ngx_paste_task_t *task, ngx_paste_store_t *store,
                 paste_draft_t *drafts, ngx_uint_t count)
{
    creation_t *creation;

    creation = ngx_palloc(task->pool, sizeof(creation_t)
                                          + count * sizeof(ngx_paste_parcel_t));
    if (creation == NULL) {
        return NGX_ERROR;
    }

    *creation = (creation_t){
        store, drafts, count, 0, (ngx_paste_parcel_t *) (creation + 1), 0
    };

    return prepare(task, creation);
}


static ngx_int_t
prepare(ngx_paste_task_t *task, void *data)
{
    creation_t    *creation = data;
    paste_draft_t *draft;

    if (creation->prepared == creation->count) {
        return insert(task, creation);
    }

    draft = &creation->drafts[creation->prepared++];

    ngx_paste_then(task, prepare, creation);

    if (!is_undecided(draft)) {
        return NGX_OK;
    }

    if (draft->password.len) {
        ngx_paste_then(task, hash_password, draft);
    }

    if (draft->content.len > PASTE_INLINE_MAX) {
        ngx_paste_then(task, store_body, creation);
        return ngx_paste_offload(task, measure, draft);
    }

    return draft->content.len ? measure(&task->memory, draft) : NGX_OK;
}


static ngx_int_t
hash_password(ngx_paste_task_t *task, void *data)
{
    paste_draft_t *draft = data;

    return ngx_paste_password_hash(task, draft->password,
                                   &draft->item.password);
}


static ngx_int_t
measure(const paste_pool_t *pool, void *draft)
{
    paste_draft_measure(draft, pool);

    return NGX_OK;
}


static ngx_int_t
store_body(ngx_paste_task_t *task, void *data)
{
    creation_t    *creation = data;
    paste_draft_t *draft = &creation->drafts[creation->prepared - 1];
    ngx_str_t     *parts;

    parts = ngx_palloc(task->pool, 2 * sizeof(ngx_str_t));
    if (parts == NULL) {
        return NGX_ERROR;
    }

    parts[0] = draft->content;
    parts[1] = paste_bytes(draft->gzip.data, draft->item.gzip_size);

    return ngx_paste_body_write(task, creation->store, parts,
                                &draft->item.body);
}


static ngx_int_t
insert(ngx_paste_task_t *task, void *data)
{
    creation_t        *creation = data;
    ngx_paste_store_t *store = creation->store;
    paste_draft_t     *draft;

    if (ensure_minter(store) != NGX_OK) {
        return NGX_PASTE_UNAVAILABLE;
    }

    creation->nparcels = 0;

    for (draft = creation->drafts; draft < creation->drafts + creation->count;
         draft++)
    {

        if (is_undecided(draft) && mint(store, draft, &task->memory)) {
            creation->parcels[creation->nparcels++] =
                (ngx_paste_parcel_t){ draft->item.key, draft };
        }
    }

    if (creation->nparcels == 0) {
        return NGX_OK;
    }

    ngx_paste_then(task, inserted, creation);

    return ngx_paste_items_insert(task, store, creation->parcels,
                                  creation->nparcels);
}


static bool
mint(ngx_paste_store_t *store, paste_draft_t *draft, const paste_pool_t *pool)
{
    return store->snowflakes != NULL && !draft->item.custom
               ? ngx_paste_snowflake_mint(store, draft, pool)
               : paste_draft_mint(draft, pool, store->minter);
}


/* A new epoch may be another database, with another secret. */

static ngx_int_t
ensure_minter(ngx_paste_store_t *store)
{
    uint64_t epoch = ngx_paste_epoch(store);

    if (store->minter == NULL || store->minter_epoch != epoch) {
        paste_minter_free(store->minter);

        store->minter_epoch = epoch;
        store->minter =
            epoch ? paste_minter_create(store->shared->revocations.secret)
                  : NULL;
    }

    return store->minter ? NGX_OK : NGX_ERROR;
}


static ngx_int_t
inserted(ngx_paste_task_t *task, void *data)
{
    creation_t    *creation = data;
    paste_draft_t *draft;
    ngx_uint_t     i;

    for (i = 0; i < creation->nparcels; i++) {
        draft = creation->parcels[i].data;

        settle(draft,
               ngx_paste_items_verdict(task->result, &creation->parcels[i]));
    }

    return insert(task, creation);
}


/* A draft that is left undecided gets its next id. */

static void
settle(paste_draft_t *draft, ngx_paste_verdict_t verdict)
{
    switch (verdict) {

    case NGX_PASTE_INSERTED:
        draft->status = 201;
        break;

    case NGX_PASTE_REUSED:
        draft->status = 200;
        draft->token.len = 0;
        break;

    case NGX_PASTE_SPENT:
        break;

    case NGX_PASTE_CONFLICT:
        draft->conflicts++;

        if (draft->item.custom) {
            draft->error = (paste_error_t){ 409, "slug", "is taken" };
        }

        break;

    case NGX_PASTE_TAKEN_DOWN:
        draft->error = (paste_error_t){ 403, "target", "has been taken down" };
        break;

    case NGX_PASTE_BLOCKED:
        draft->error =
            (paste_error_t){ 403, "target", "is on a blocked domain" };
        break;

    default:
        draft->error = (paste_error_t){ NGX_PASTE_UNAVAILABLE, NULL,
                                        "storing the paste took too long" };
    }
}
