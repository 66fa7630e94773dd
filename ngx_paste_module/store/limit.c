/*
 * Allowances, by the generic cell rate algorithm: one time per subject says how
 * far it has drawn ahead.
 */

#include <ngx_config.h>
#include <ngx_core.h>

#include "model/hash.h"
#include "store/shared.h"


#define WAYS 8


/* How long units take to refill. */

static uint64_t
cost(const ngx_paste_limit_t *limit, ngx_uint_t scale, uint64_t units)
{
    return (uint64_t) (limit->interval * (double) units / (double) scale);
}


time_t
ngx_paste_limit_take(ngx_paste_store_t *store, const ngx_paste_limit_t *limit,
                     ngx_uint_t scale, u_char kind, ngx_str_t subject,
                     uint64_t units, bool on_credit)
{
    ngx_paste_allowances_t *allowances = &store->shared->allowances;
    ngx_paste_allowance_t  *bucket, *entry;
    ngx_uint_t              way;
    uint64_t                hash, now, full_at, needed, latest;

    /* Locations with different limits keep separate accounts. */

    hash = paste_hash(subject, allowances->seed + kind + (limit->burst << 8)
                                   + ((uint64_t) limit->interval << 32));

    bucket = &allowances->table[hash % (NGX_PASTE_ALLOWANCES / WAYS) * WAYS];
    entry = bucket;

    now = (uint64_t) ngx_current_msec * 1000;
    latest = now + cost(limit, 1, limit->burst) + 1;

    ngx_shmtx_lock(store->shared->mutex);

    for (way = 0; way < WAYS && entry->subject != hash; way++) {
        if (bucket[way].subject == hash || bucket[way].full_at < entry->full_at)
        {
            entry = &bucket[way];
        }
    }

    full_at = entry->subject == hash ? ngx_max(entry->full_at, now) : now;
    needed = on_credit ? 0 : full_at + cost(limit, scale, units);

    if (needed <= latest) {
        entry->full_at = full_at + cost(limit, scale, units);
        entry->subject = hash;
    }

    ngx_shmtx_unlock(store->shared->mutex);

    return needed <= latest ? 0 : (time_t) ((needed - latest) / 1000000 + 1);
}
