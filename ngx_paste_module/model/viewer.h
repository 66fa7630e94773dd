/*
 * Who is asking, and what an item lets them do.
 */

#ifndef PASTE_VIEWER_H
#define PASTE_VIEWER_H


#include "model/item.h"


/* The account behind admin_key_file. */
#define PASTE_ADMIN_ACCOUNT 1


typedef struct {
    int64_t account; /* 0 for a stranger */
    bool    admin;
    bool    anonymous; /* the account is only a browser's cookie */
    bool    cookie;    /* a cookie said so, and the browser sent it unasked */
} paste_viewer_t;


/* What stands between a viewer and an item, in the order it is checked. */
typedef enum {
    PASTE_GUARD_MISSING, /* also expired, deleted, not started, not theirs */
    PASTE_GUARD_FRIEND,  /* must be the owner's friend; then ask again */
    PASTE_GUARD_TAKEN_DOWN,
    PASTE_GUARD_PASSWORD,
    PASTE_GUARD_USE, /* one of its uses must be taken */
    PASTE_GUARD_NONE
} paste_guard_t;


/* The first guard after those already passed, which are the ones below from. */
paste_guard_t paste_guard(const paste_item_t   *item,
                          const paste_viewer_t *viewer, int64_t now,
                          paste_guard_t from);


static inline bool
paste_viewer_owns(const paste_viewer_t *viewer, const paste_item_t *item)
{
    return viewer->account != 0 && viewer->account == item->owner;
}


#endif
