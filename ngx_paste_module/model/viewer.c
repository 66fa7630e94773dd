/*
 * The one place that decides who may see an item.
 */

#include "model/viewer.h"


static bool
is_missing(const paste_item_t *item, const paste_viewer_t *viewer, int64_t now)
{
    if (item->gone == PASTE_DELETED || paste_item_is_expired(item, now)
        || item->starts_at > now
        || (item->max_uses && item->uses >= item->max_uses))
    {
        return true;
    }

    if (item->visibility == PASTE_PRIVATE) {
        return !paste_viewer_owns(viewer, item);
    }

    return item->visibility == PASTE_FRIENDS && viewer->account == 0;
}


paste_guard_t
paste_guard(const paste_item_t *item, const paste_viewer_t *viewer, int64_t now,
            paste_guard_t from)
{
    if (from <= PASTE_GUARD_MISSING && is_missing(item, viewer, now)) {
        return PASTE_GUARD_MISSING;
    }

    if (from <= PASTE_GUARD_FRIEND && item->visibility == PASTE_FRIENDS
        && !paste_viewer_owns(viewer, item))
    {
        return PASTE_GUARD_FRIEND;
    }

    if (from <= PASTE_GUARD_TAKEN_DOWN && item->gone == PASTE_TAKEN_DOWN) {
        return PASTE_GUARD_TAKEN_DOWN;
    }

    if (from <= PASTE_GUARD_PASSWORD && item->password.len) {
        return PASTE_GUARD_PASSWORD;
    }

    if (from <= PASTE_GUARD_USE && item->max_uses) {
        return PASTE_GUARD_USE;
    }

    return PASTE_GUARD_NONE;
}
