/*
 * A new link or paste, from checked fields to the row that will be inserted.
 * Every way of creating one goes through here.
 */

#ifndef PASTE_DRAFT_H
#define PASTE_DRAFT_H


#include "model/field.h"
#include "model/id.h"
#include "model/viewer.h"


/* In milliseconds, or PASTE_NEVER. */
typedef struct {
    int64_t links;
    int64_t pastes;
    int64_t max;
} paste_expiry_t;


/* What a draft takes from its request rather than from its fields. */
typedef struct {
    paste_str_t           site;
    const paste_viewer_t *viewer;
    const paste_expiry_t *expiry;
    size_t                id_length;
    bool                  social;
    bool                  scanned;
    bool    always_new; /* ids are not hashes, so no link is found again */
    int64_t now;
    bool (*is_reserved)(paste_str_t slug);
} paste_origin_t;


typedef struct {
    paste_item_t item;     /* first, so that a draft can stand for it */
    paste_str_t  password; /* in clear, until it has been hashed */
    paste_str_t  content;  /* all of a paste */
    paste_str_t  gzip;
    paste_str_t  slug;
    bool         reusable;

    const paste_origin_t *origin;
    unsigned              attempt;
    unsigned              conflicts;
    unsigned char         seed[PASTE_HASH_LEN];
    unsigned char         token_hash[PASTE_HASH_LEN];

    /* The outcome. */
    unsigned      status; /* 201; 200 for a link that existed; 0 so far */
    paste_error_t error;
    paste_str_t   token; /* empty unless the caller is to have one */
} paste_draft_t;


/* What both kinds take: slug, title, expires_in, expires_at and password. */
extern const paste_field_t paste_common_fields[];

/* The options of each kind, without the common ones, target and content. */
extern const paste_field_t paste_link_options[];
extern const paste_field_t paste_paste_options[];


/*
 * Fills a zeroed draft from args, which must outlive it.  It is a link if args
 * has a target; else a paste, of content if that has data, or of args' content.
 * Returns false with draft->error.
 */
bool paste_draft_init(paste_draft_t *draft, const paste_pool_t *pool,
                      const paste_origin_t *origin, json_t *args,
                      paste_str_t content);

/* When something expires by args, 0 for never; *given says if args set it. */
bool paste_draft_expiry(const paste_origin_t *origin, json_t *args,
                        int64_t standard, int64_t *expires_at, bool *given,
                        paste_error_t *error);

/*
 * Fills in what depends on a paste's bytes.  For a large one this is heavy, and
 * also gives its gzip, if that is worth storing.
 */
void paste_draft_measure(paste_draft_t *draft, const paste_pool_t *pool);

/* Gives the draft its first key, or after a conflict its next. */
bool paste_draft_mint(paste_draft_t *draft, const paste_pool_t *pool,
                      paste_minter_t *minter);

bool paste_draft_set_id(paste_draft_t *draft, const paste_pool_t *pool,
                        paste_str_t id);


#endif
