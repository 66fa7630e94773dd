/*
 * Rate limits and quotas, shared by the workers of one nginx.  The table has a
 * fixed size: when it is full, whoever has used least is forgotten.
 */

#ifndef NGX_PASTE_LIMIT_H
#define NGX_PASTE_LIMIT_H


#include "store/store.h"


#define NGX_PASTE_ALLOWANCES 65536


typedef struct {
    uint64_t subject; /* its hash */
    uint64_t full_at; /* when it will have refilled, in microseconds */
} ngx_paste_allowance_t;


typedef struct {
    uint64_t              seed; /* so that nobody can aim at another's entry */
    ngx_paste_allowance_t table[NGX_PASTE_ALLOWANCES];
} ngx_paste_allowances_t;


/* An allowance of burst units, which refills at a unit every interval. */
typedef struct {
    double   interval; /* in microseconds */
    uint64_t burst;
} ngx_paste_limit_t;


/*
 * Takes units from the allowance, times scale, of one subject of a kind (a
 * letter).  Returns 0; or takes nothing, and returns the seconds to wait.  On
 * credit it always takes them, and what was not there is owed.
 */
time_t ngx_paste_limit_take(ngx_paste_store_t       *store,
                            const ngx_paste_limit_t *limit, ngx_uint_t scale,
                            u_char kind, ngx_str_t subject, uint64_t units,
                            bool on_credit);


#endif
