/*
 * Counts of visits: see tally.h.  A visit touches one slot, and the text of an
 * entry only the first time.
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


typedef struct {
    int64_t       born;
    int32_t       day;
    uint32_t      slot;
    uint16_t      key_len;
    uint16_t      value_len;
    unsigned char facet;
    unsigned char text[]; /* the key, then the value */
} record_t;


/* Pages that are never touched cost nothing, so a quiet server's is small. */
struct paste_tally_s {
    slot_t        slots[SLOTS];
    record_t     *records[MAX_ENTRIES];
    unsigned char text[MAX_TEXT];
    uint64_t      seed;
    size_t        entries;
    size_t        used;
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


static uint64_t
hash_of(const paste_tally_t *tally, const paste_tally_entry_t *entry)
{
    uint64_t hash =
        paste_hash(entry->key, tally->seed + (uint64_t) entry->born);

    hash = paste_hash(entry->value,
                      hash + ((uint64_t) entry->day << 8) + entry->facet);

    return hash | (uint64_t) 1 << 63;
}


void
paste_tally_expect(const paste_tally_t *tally, const paste_tally_entry_t *entry)
{
    __builtin_prefetch(&tally->slots[hash_of(tally, entry) % SLOTS], 1);
}


bool
paste_tally_add(paste_tally_t *tally, const paste_tally_entry_t *entry,
                unsigned percent)
{
    uint64_t  hash = hash_of(tally, entry);
    size_t    at, size;
    record_t *record;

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

    record = (record_t *) (tally->text + tally->used);

    *record = (record_t){ entry->born,    entry->day,       at,
                          entry->key.len, entry->value.len, entry->facet };

    paste_append(paste_append(record->text, entry->key), entry->value);

    tally->slots[at] = (slot_t){ hash, 1 };
    tally->records[tally->entries++] = record;
    tally->used += (size + _Alignof(record_t) - 1) & -_Alignof(record_t);

    return true;
}


unsigned
paste_tally_percent_full(const paste_tally_t *tally)
{
    size_t by_entries = 100 * tally->entries / MAX_ENTRIES;
    size_t by_text = 100 * tally->used / MAX_TEXT;

    return by_entries > by_text ? by_entries : by_text;
}


static paste_tally_entry_t
entry_of(const record_t *record)
{
    return (paste_tally_entry_t){ paste_bytes(record->text, record->key_len),
                                  record->born, record->facet, record->day,
                                  paste_bytes(record->text + record->key_len,
                                              record->value_len) };
}


static int
record_order(const void *one, const void *two)
{
    paste_tally_entry_t a = entry_of(*(record_t *const *) one);
    paste_tally_entry_t b = entry_of(*(record_t *const *) two);
    int                 order = paste_str_order(a.key, b.key);

    return order                ? order
           : a.facet != b.facet ? a.facet - b.facet
           : a.day != b.day     ? a.day - b.day
                                : paste_str_order(a.value, b.value);
}


void
paste_tally_sort(paste_tally_t *tally)
{
    qsort(tally->records, tally->entries, sizeof(record_t *), record_order);
}


uint64_t
paste_tally_at(const paste_tally_t *tally, size_t index,
               paste_tally_entry_t *entry)
{
    if (index == tally->entries) {
        return 0;
    }

    *entry = entry_of(tally->records[index]);

    return tally->slots[tally->records[index]->slot].count;
}
