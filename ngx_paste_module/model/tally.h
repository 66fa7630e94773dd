/*
 * Counts of visits waiting to be stored: a hash table of fixed size, and the
 * text of each of its entries.
 */

#ifndef PASTE_TALLY_H
#define PASTE_TALLY_H


#include "model/str.h"


typedef struct paste_tally_s paste_tally_t;


/* What is counted: sql/004_visits.sql describes these. */
typedef struct {
    paste_str_t   key;
    int64_t       born;
    unsigned char facet;
    int32_t       day;
    paste_str_t   value;
} paste_tally_entry_t;


/* Entries are told apart by a hash alone, so seed must be secret. */
paste_tally_t *paste_tally_create(uint64_t seed);
void           paste_tally_free(paste_tally_t *tally);

/* Has the processor fetch the entry's slot, which is seldom in its cache. */
void paste_tally_expect(const paste_tally_t       *tally,
                        const paste_tally_entry_t *entry);

/* False if the entry is new, and the tally is over percent full. */
bool paste_tally_add(paste_tally_t *tally, const paste_tally_entry_t *entry,
                     unsigned percent);

unsigned paste_tally_percent_full(const paste_tally_t *tally);

/* Puts the entries in the order of the table's key; slow with many of them. */
void paste_tally_sort(paste_tally_t *tally);

/* An entry and its count; 0 just past the last. */
uint64_t paste_tally_at(const paste_tally_t *tally, size_t index,
                        paste_tally_entry_t *entry);


#endif
