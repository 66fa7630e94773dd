/*
 * Drafts: see draft.h.
 */

#include <endian.h>

#include "model/clock.h"
#include "model/draft.h"
#include "model/json.h"
#include "model/media.h"
#include "model/rules.h"


#define RANDOM_LEN  16
#define REQUEST_LEN 16

#define CONFLICTS_PER_LETTER 3

/* A link deleted and made again this often stops being looked for. */
#define MAX_REUSE_ATTEMPTS 32

/* By then the id has had its full length for a while. */
#define MAX_ATTEMPTS                                                           \
    (MAX_REUSE_ATTEMPTS + 2 * CONFLICTS_PER_LETTER * PASTE_ID_MAX)


static bool init_link(paste_draft_t *draft, const paste_pool_t *pool,
                      json_t *args);
static bool init_paste(paste_draft_t *draft, json_t *args);
static bool init_token(paste_draft_t *draft, const paste_pool_t *pool);
static bool init_seed(paste_draft_t *draft, paste_minter_t *minter);
static bool refuse(paste_error_t *error, const char *field, const char *cause);


const paste_field_t paste_common_fields[] = {
    { "slug", &paste_type_slug },
    { "title", &paste_type_text, .max = 1024 },
    { "expires_in", &paste_type_duration },
    { "expires_at", &paste_type_time },
    { "password", &paste_type_secret, .min = 1, .max = 1024 },
    { 0 },
};

const paste_field_t paste_link_options[] = {
    { "tags", &paste_type_tags },
    { "starts_at", &paste_type_time },
    { "max_visits", &paste_type_integer, .min = 1, .max = INT32_MAX },
    { "redirect", &paste_type_redirect },
    { "forward_query", &paste_type_boolean },
    { "forward_path", &paste_type_boolean },
    { "rules", &paste_type_rules },
    { "reuse", &paste_type_boolean },
    { 0 },
};

const paste_field_t paste_paste_options[] = {
    { "filename", &paste_type_text, .max = 255 },
    { "language", &paste_type_word, .max = 32 },
    { "visibility", &paste_type_choice,
      .choices = "public unlisted private friends" },
    { "burn", &paste_type_boolean },
    { "encrypted", &paste_type_boolean },
    { 0 },
};


bool
paste_draft_init(paste_draft_t *draft, const paste_pool_t *pool,
                 const paste_origin_t *origin, json_t *args,
                 paste_str_t content)
{
    bool          dated;
    paste_item_t *item = &draft->item;

    draft->origin = origin;
    draft->slug = paste_arg_str(args, "slug");
    draft->password = paste_arg_str(args, "password");
    draft->content = content.data ? content : paste_arg_str(args, "content");

    item->target = paste_arg_str(args, "target");
    item->kind = item->target.len ? PASTE_LINK : PASTE_PASTE;
    item->owner = origin->viewer->account;
    item->created_at = origin->now;
    item->scan = origin->scanned;
    item->title = paste_arg_str(args, "title");
    item->custom = draft->slug.len != 0;
    item->by_admin = item->custom && origin->viewer->admin;

    if (!paste_draft_expiry(origin, args,
                            item->kind == PASTE_LINK ? origin->expiry->links
                                                     : origin->expiry->pastes,
                            &item->expires_at, &dated, &draft->error))
    {
        return false;
    }

    if (item->kind == PASTE_PASTE) {
        return init_paste(draft, args) && init_token(draft, pool);
    }

    if (!init_link(draft, pool, args)) {
        return false;
    }

    draft->reusable = !json_is_false(json_object_get(args, "reuse"))
                      && !item->custom && !dated && !draft->password.len
                      && !item->max_uses && !origin->always_new;

    /* Strangers share such a link, so none of them may delete it. */

    return (draft->reusable && item->owner == 0) || init_token(draft, pool);
}


bool
paste_draft_expiry(const paste_origin_t *origin, json_t *args, int64_t standard,
                   int64_t *expires_at, bool *given, paste_error_t *error)
{
    json_t     *in = json_object_get(args, "expires_in");
    json_t     *at = json_object_get(args, "expires_at");
    const char *field = at ? "expires_at" : "expires_in";
    int64_t     life, max = origin->expiry->max;

    if (in != NULL && at != NULL) {
        return refuse(error, field, "cannot be given together with expires_in");
    }

    *given = in != NULL || at != NULL;

    if (json_is_integer(at)) {
        life = json_integer_value(at) - origin->now;

    } else if (*given) {
        life = json_is_integer(in) ? json_integer_value(in) : PASTE_NEVER;

    } else {
        life = standard < max ? standard : max;
    }

    if (life <= 0) {
        return refuse(error, field, "is in the past");
    }

    if (life > max) {
        return refuse(error, field,
                      "is later than this server's paste_expiry max");
    }

    *expires_at = life == PASTE_NEVER ? 0 : origin->now + life;

    return true;
}


/* An option of the other kind would be ignored, so it is refused. */

static bool
lacks(const paste_field_t *options, json_t *args, const char *cause,
      paste_error_t *error)
{
    json_t *value;

    for (/* void */; options->name != NULL; options++) {
        value = json_object_get(args, options->name);

        if (value != NULL && !json_is_false(value)) {
            return refuse(error, options->name, cause);
        }
    }

    return true;
}


static bool
init_link(paste_draft_t *draft, const paste_pool_t *pool, json_t *args)
{
    json_t       *tags = json_object_get(args, "tags");
    paste_item_t *item = &draft->item;

    if (draft->content.len) {
        return refuse(&draft->error, "content",
                      "cannot be given together with a link's target");
    }

    item->hosts = paste_arg_str(args, "hosts");
    item->starts_at = paste_arg_int(args, "starts_at");
    item->max_uses = paste_arg_int(args, "max_visits");
    item->redirect = paste_arg_int(args, "redirect");
    item->forward_query = paste_arg_flag(args, "forward_query");
    item->forward_path = paste_arg_flag(args, "forward_path");
    item->rules = paste_arg_str(args, "rules");

    if (item->expires_at && item->starts_at >= item->expires_at) {
        return refuse(&draft->error, "starts_at", "is not before the expiry");
    }

    if (json_array_size(tags)) {
        item->tags = paste_json_dump(pool, tags);

        if (item->tags.data == NULL) {
            return paste_no_memory(&draft->error);
        }
    }

    return lacks(paste_paste_options, args, "applies to pastes, not to links",
                 &draft->error);
}


static bool
init_paste(paste_draft_t *draft, json_t *args)
{
    paste_item_t *item = &draft->item;

    if (draft->content.len == 0) {
        return refuse(&draft->error, "content", "is empty");
    }

    item->size = (int64_t) draft->content.len;
    item->filename = paste_arg_str(args, "filename");
    item->language = paste_arg_str(args, "language");
    item->max_uses = paste_arg_flag(args, "burn");
    item->encrypted = paste_arg_flag(args, "encrypted");

    item->visibility =
        paste_visibility_named(paste_arg_str(args, "visibility"));

    if (item->visibility == PASTE_FRIENDS && !draft->origin->social) {
        return refuse(&draft->error, "visibility",
                      "cannot be friends: this server has no following");
    }

    if (paste_item_is_personal(item) && item->owner == 0) {
        return refuse(&draft->error, "visibility",
                      "needs an account, or nobody could read the paste");
    }

    item->announce = draft->origin->social && item->owner != 0
                     && (item->visibility == PASTE_PUBLIC
                         || item->visibility == PASTE_FRIENDS);

    return lacks(paste_link_options, args, "applies to links, not to pastes",
                 &draft->error);
}


static bool
init_token(paste_draft_t *draft, const paste_pool_t *pool)
{
    draft->token =
        paste_bytes(paste_alloc(pool, PASTE_TOKEN_LEN), PASTE_TOKEN_LEN);

    if (draft->token.data == NULL || !paste_token_create(draft->token.data)) {
        return paste_no_memory(&draft->error);
    }

    paste_token_hash(draft->token, draft->token_hash);
    draft->item.token = paste_bytes(draft->token_hash, PASTE_HASH_LEN);

    return true;
}


void
paste_draft_measure(paste_draft_t *draft, const paste_pool_t *pool)
{
    size_t        cut = PASTE_INLINE_MAX;
    paste_item_t *item = &draft->item;

    item->media = paste_media_sniff(draft->content);
    item->content = draft->content;

    if (draft->content.len <= cut) {
        return;
    }

    /* The preview ends between two characters. */

    while (item->media == PASTE_MEDIA_TEXT
           && (draft->content.data[cut] & 0xc0) == 0x80)
    {
        cut--;
    }

    item->content.len = cut;

    if (paste_media_is_text(item->media) && !item->encrypted
        && paste_media_gzip(pool, draft->content, &draft->gzip))
    {
        item->gzip_size = (int64_t) draft->gzip.len;
    }
}


bool
paste_draft_mint(paste_draft_t *draft, const paste_pool_t *pool,
                 paste_minter_t *minter)
{
    unsigned char hash[PASTE_HASH_LEN], id[PASTE_ID_MAX], attempt;
    paste_str_t   parts[] = { paste_bytes(draft->seed, PASTE_HASH_LEN),
                              paste_bytes(&attempt, 1) };
    size_t        len;

    if (draft->item.custom) {
        return paste_draft_set_id(draft, pool, draft->slug);
    }

    len = draft->origin->id_length + draft->conflicts / CONFLICTS_PER_LETTER;
    len = len < PASTE_ID_MAX ? len : PASTE_ID_MAX;

    do {
        if (draft->attempt == MAX_ATTEMPTS) {
            return paste_refuse(&draft->error, 503, "no free id was found");
        }

        if (draft->attempt == MAX_REUSE_ATTEMPTS) {
            draft->reusable = false;
        }

        if (draft->attempt % MAX_REUSE_ATTEMPTS == 0) {
            if (!init_seed(draft, minter)) {
                return paste_no_memory(&draft->error);
            }
        }

        attempt = draft->attempt++;

        if (!paste_minter_hash(minter, parts, paste_countof(parts), hash)) {
            return paste_no_memory(&draft->error);
        }

        paste_base62(id, len, hash);

    } while (draft->origin->is_reserved(paste_bytes(id, len)));

    return paste_draft_set_id(draft, pool, paste_bytes(id, len));
}


/* The same request has the same seed; anything else has a random one. */

static bool
init_seed(paste_draft_t *draft, paste_minter_t *minter)
{
    paste_item_t *item = &draft->item;

    uint64_t numbers[] = { htobe64(item->owner), htobe64(item->starts_at),
                           htobe64(item->redirect << 2
                                   | item->forward_query << 1
                                   | item->forward_path) };

    paste_str_t parts[] = {
        draft->origin->site, paste_bytes(numbers, sizeof(numbers)),
        item->target,        item->title,
        item->tags,          item->rules
    };

    item->request = paste_bytes(draft->seed, draft->reusable ? REQUEST_LEN : 0);

    if (!draft->reusable) {
        return paste_random(draft->seed, RANDOM_LEN);
    }

    return paste_minter_hash(minter, parts, paste_countof(parts), draft->seed);
}


bool
paste_draft_set_id(paste_draft_t *draft, const paste_pool_t *pool,
                   paste_str_t id)
{
    draft->item.key = paste_key(pool, draft->origin->site, id);

    return draft->item.key.data != NULL || paste_no_memory(&draft->error);
}


static bool
refuse(paste_error_t *error, const char *field, const char *cause)
{
    error->field = field;

    return paste_invalid(error, cause);
}
