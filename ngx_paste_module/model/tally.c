/*
 * Counts of visits: see tally.h.  Pages that are never touched cost nothing, so
 * a quiet server's tally is small.
 */

#include <stdlib.h>

#include "model/hash.h"
#include "model/tally.h"


#define SLOTS       ((size_t) 512 * 1024)
#define MAX_ENTRIES (SLOTS / 4 * 3)
#define MAX_TEXT    ((size_t) 32 * 1024 * 1024)


typedef struct {
    uint64_t hash; /* 0: free */
    uint64_t count;
} slot_t;


/* Followed by the key and the value. */
typedef struct {
    int64_t       born;
    int32_t       day;
    uint32_t      slot;
    uint16_t      key_len;
    uint16_t      value_len;
    unsigned char facet;
} record_t;


struct paste_tally_s {
    uint64_t      seed;
    size_t        entries;
    size_t        used;
    slot_t        slots[SLOTS];
    unsigned char text[MAX_TEXT];
};


paste_tally_t *
paste_tally_create(uint64_t seed)
{
    paste_tally_t *tally = calloc(1, sizeof(paste_tally_t));

    if (tally != NULL) {
        tally->seed = seed;
    }

    return tally;
}


void
paste_tally_free(paste_tally_t *tally)
{
    free(tally);
}


bool
paste_tally_add(paste_tally_t *tally, const paste_tally_entry_t *entry,
                unsigned percent)
{
    uint64_t hash;
    size_t   at, size;
    record_t record;

    hash = paste_hash(entry->key, tally->seed + (uint64_t) entry->born);
    hash = paste_hash(entry->value,
                      hash + ((uint64_t) entry->day << 8) + entry->facet);
    hash |= (uint64_t) 1 << 63;

    for (at = hash % SLOTS; tally->slots[at].hash; at = (at + 1) % SLOTS) {
        if (tally->slots[at].hash == hash) {
            tally->slots[at].count++;
            return true;
        }
    }

    size = sizeof(record_t) + entry->key.len + entry->value.len;

    if (paste_tally_percent_full(tally) >= percent || size > UINT16_MAX
        || size > MAX_TEXT - tally->used)
    {
        return false;
    }

    tally->slots[at] = (slot_t){ hash, 1 };
    tally->entries++;

    record = (record_t){ entry->born,    entry->day,       at,
                         entry->key.len, entry->value.len, entry->facet };

    memcpy(tally->text + tally->used, &record, sizeof(record_t));
    memcpy(tally->text + tally->used + sizeof(record_t), entry->key.data,
           entry->key.len);
    memcpy(tally->text + tally->used + sizeof(record_t) + entry->key.len,
           entry->value.data, entry->value.len);

    tally->used += size;

    return true;
}


unsigned
paste_tally_percent_full(const paste_tally_t *tally)
{
    size_t by_entries = 100 * tally->entries / MAX_ENTRIES;
    size_t by_text = 100 * tally->used / MAX_TEXT;

    return by_entries > by_text ? by_entries : by_text;
}


uint64_t
paste_tally_next(const paste_tally_t *tally, size_t *cursor,
                 paste_tally_entry_t *entry)
{
    const unsigned char *text = tally->text + *cursor + sizeof(record_t);
    record_t             record;

    if (*cursor == tally->used) {
        return 0;
    }

    memcpy(&record, tally->text + *cursor, sizeof(record_t));

    *entry = (paste_tally_entry_t){
        paste_bytes(text, record.key_len), record.born, record.facet,
        record.day, paste_bytes(text + record.key_len, record.value_len)
    };

    *cursor += sizeof(record_t) + record.key_len + record.value_len;

    return tally->slots[record.slot].count;
}
