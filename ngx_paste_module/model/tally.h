/*
 * Counts of visits waiting to be stored: a hash table of fixed size, and the
 * text of each of its entries, in the order in which they were first seen.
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

/* False if the entry is new, and the tally is over percent full. */
bool paste_tally_add(paste_tally_t *tally, const paste_tally_entry_t *entry,
                     unsigned percent);

unsigned paste_tally_percent_full(const paste_tally_t *tally);

/* The entry at *cursor, which starts at 0, and its count; 0 at the end. */
uint64_t paste_tally_next(const paste_tally_t *tally, size_t *cursor,
                          paste_tally_entry_t *entry);


#endif
