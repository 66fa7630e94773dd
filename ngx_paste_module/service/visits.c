/*
 * Visit counts.  One tally takes new visits while the one before it is being
 * stored, a part at a time.  What cannot be stored is kept and tried again; if
 * the new tally fills up meanwhile, further links go uncounted.
 */

#include <openssl/rand.h>

#include <ngx_config.h>
#include <ngx_core.h>

#include "async/job.h"
#include "async/thread.h"
#include "service/visits.h"
#include "store/db.h"


#define FLUSH_INTERVAL 10000
#define FLUSH_ROWS     4096

/* How soon an exiting worker notices that it has counts to store. */
#define WATCH_INTERVAL 200

/* Two workers' flushes may deadlock, which fails one of them. */
#define TRIES_AT_EXIT 2

/* Anyone can make up referrers, so they may only fill this much of a tally. */
#define REFERRER_PERCENT 50
#define HURRY_PERCENT    60

#define MS_PER_DAY 86400000

enum {
    KEY,
    BORN,
    FACET,
    DAY,
    VALUE,
    COUNT,
    COLUMNS
};


struct ngx_paste_visits_s {
    ngx_paste_store_t *store;
    ngx_paste_job_t   *job;
    ngx_event_t        watch; /* set while there are counts to store */

    paste_tally_t *counting;
    paste_tally_t *flushing;
    ngx_flag_t     sorted;
    size_t         stored; /* how many entries of flushing */
    size_t         sent;

    ngx_uint_t dropped;
    ngx_uint_t failures_at_exit;
};


static ngx_int_t begin_tally(ngx_paste_visits_t *visits);
static void      watch(ngx_event_t *ev);
static ngx_int_t flush(ngx_paste_task_t *task, void *data);
static ngx_int_t sort(const paste_pool_t *pool, void *data);
static ngx_int_t send_part(ngx_paste_task_t *task, void *data);
static ngx_int_t flushed(ngx_paste_task_t *task, void *data);


static const char flush_sql[] = "SELECT paste.add_visits($1::text[], "
                                "$2::int8[], $3::\"char\"[], $4::int8[],"
                                " $5::text[], $6::int8[])";


ngx_int_t
ngx_paste_visits_start(ngx_cycle_t *cycle, ngx_paste_store_t *store)
{
    ngx_paste_visits_t *visits;

    visits = ngx_pcalloc(cycle->pool, sizeof(ngx_paste_visits_t));
    if (visits == NULL) {
        return NGX_ERROR;
    }

    visits->store = store;
    visits->watch.handler = watch;
    visits->watch.data = visits;
    visits->watch.log = cycle->log;

    store->visits = visits;

    visits->job = ngx_paste_job_start(cycle, flush, visits, FLUSH_INTERVAL,
                                      FLUSH_INTERVAL);

    return visits->job ? NGX_OK : NGX_ERROR;
}


void
ngx_paste_visit_begin(ngx_paste_visit_t *visit, ngx_paste_store_t *store,
                      const paste_item_t *link, const paste_visitor_t *visitor)
{
    paste_device_t device = paste_visitor_device(visitor->agent);

    *visit = (ngx_paste_visit_t){ store->visits,
                                  visitor,
                                  device == PASTE_DEVICE_BOT,
                                  { link->key, link->created_at, 'd',
                                    (int32_t) (ngx_paste_now() / MS_PER_DAY),
                                    paste_cstr(paste_device_name(device)) } };

    if (store->visits->counting != NULL) {
        paste_tally_expect(store->visits->counting, &visit->entry);
    }
}


void
ngx_paste_visit_count(const ngx_paste_visit_t *visit)
{
    ngx_paste_visits_t    *visits = visit->visits;
    const paste_visitor_t *visitor = visit->visitor;
    paste_tally_entry_t    entry = visit->entry;
    u_char                 buf[PASTE_REFERRER_MAX];

    if ((visits->counting == NULL && begin_tally(visits) != NGX_OK)
        || !paste_tally_add(visits->counting, &entry, 100))
    {
        visits->dropped++;
        return;
    }

    if (visit->bot) {
        return;
    }

    entry.day = 0;

    if (visitor->referrer.len) {
        entry.facet = 'r';
        entry.value = paste_visitor_referrer(buf, visitor->referrer);

        if (entry.value.len
            && !paste_tally_add(visits->counting, &entry, REFERRER_PERCENT))
        {
            entry.value = paste_str("(other)");
            (void) paste_tally_add(visits->counting, &entry, 100);
        }
    }

    if (visitor->country.len == 2 && isalpha(visitor->country.data[0])
        && isalpha(visitor->country.data[1]))
    {
        buf[0] = ngx_toupper(visitor->country.data[0]);
        buf[1] = ngx_toupper(visitor->country.data[1]);

        entry.facet = 'c';
        entry.value = paste_bytes(buf, 2);

        (void) paste_tally_add(visits->counting, &entry, 100);
    }
}


static ngx_int_t
begin_tally(ngx_paste_visits_t *visits)
{
    uint64_t seed;

    if (RAND_bytes((u_char *) &seed, sizeof(seed)) != 1) {
        return NGX_ERROR;
    }

    visits->counting = paste_tally_create(seed);

    if (!visits->watch.timer_set) {
        ngx_add_timer(&visits->watch, WATCH_INTERVAL);
    }

    return visits->counting ? NGX_OK : NGX_ERROR;
}


/* An ordinary timer: a worker does not exit while it is set. */

static void
watch(ngx_event_t *ev)
{
    ngx_paste_visits_t *visits = ev->data;

    if (visits->counting == NULL && visits->flushing == NULL) {
        return;
    }

    if (ngx_exiting
        || (visits->counting != NULL
            && paste_tally_percent_full(visits->counting) >= HURRY_PERCENT))
    {
        if (!visits->job->running) {
            ngx_paste_job_hurry(visits->job);
        }
    }

    ngx_add_timer(ev, WATCH_INTERVAL);
}


static ngx_int_t
flush(ngx_paste_task_t *task, void *data)
{
    ngx_paste_visits_t *visits = data;

    if (visits->flushing == NULL) {
        visits->flushing = visits->counting;
        visits->counting = NULL;
        visits->sorted = 0;
        visits->stored = 0;
    }

    if (visits->flushing == NULL) {
        return NGX_OK;
    }

    ngx_paste_catch(task, flushed, visits);
    ngx_paste_then(task, send_part, visits);

    return visits->sorted ? NGX_OK : ngx_paste_offload(task, sort, visits);
}


/* PostgreSQL then comes to each page once, and workers lock rows in one order.
 */

static ngx_int_t
sort(const paste_pool_t *pool, void *data)
{
    ngx_paste_visits_t *visits = data;

    paste_tally_sort(visits->flushing);
    visits->sorted = 1;

    return NGX_OK;
}


static ngx_int_t
send_part(ngx_paste_task_t *task, void *data)
{
    static const ngx_uint_t oids[COLUMNS] = {
        NGX_PASTE_OID_TEXT, NGX_PASTE_OID_INT8, NGX_PASTE_OID_CHAR,
        NGX_PASTE_OID_INT8, NGX_PASTE_OID_TEXT, NGX_PASTE_OID_INT8
    };

    ngx_paste_visits_t  *visits = data;
    ngx_paste_db_array_t arrays[COLUMNS];
    ngx_str_t            params[COLUMNS];
    paste_tally_entry_t  entry;
    size_t               i, bytes = 0; /* enough for any column */
    int64_t              count;
    u_char               buf[8];

    visits->sent = visits->stored;

    while (visits->sent - visits->stored < FLUSH_ROWS
           && paste_tally_at(visits->flushing, visits->sent, &entry))
    {
        visits->sent++;
        bytes += entry.key.len + entry.value.len + sizeof(buf);
    }

    for (i = 0; i < COLUMNS; i++) {
        if (ngx_paste_db_array(&arrays[i], task->pool, oids[i],
                               visits->sent - visits->stored, bytes)
            != NGX_OK)
        {
            return NGX_ERROR;
        }
    }

    for (i = visits->stored; i < visits->sent; i++) {
        count = (int64_t) paste_tally_at(visits->flushing, i, &entry);

        ngx_paste_db_array_add(&arrays[KEY], entry.key);
        ngx_paste_db_array_add(&arrays[BORN],
                               ngx_paste_db_int8(buf, entry.born));
        ngx_paste_db_array_add(&arrays[FACET], paste_bytes(&entry.facet, 1));
        ngx_paste_db_array_add(&arrays[DAY], ngx_paste_db_int8(buf, entry.day));
        ngx_paste_db_array_add(&arrays[VALUE], entry.value);
        ngx_paste_db_array_add(&arrays[COUNT], ngx_paste_db_int8(buf, count));
    }

    for (i = 0; i < COLUMNS; i++) {
        params[i] = ngx_paste_db_array_param(&arrays[i]);
    }

    return ngx_paste_db_query(task, visits->store, NGX_PASTE_LANE_JOB,
                              flush_sql, COLUMNS, params);
}


static ngx_int_t
flushed(ngx_paste_task_t *task, void *data)
{
    ngx_paste_visits_t *visits = data;
    paste_tally_entry_t next;

    if (task->rc != NGX_OK) {

        if (!ngx_exiting || ++visits->failures_at_exit < TRIES_AT_EXIT) {
            return NGX_OK;
        }

        ngx_log_error(NGX_LOG_WARN, task->log, 0,
                      "paste_store \"%V\": exiting with visits not stored",
                      &visits->store->name);

    } else if (paste_tally_at(visits->flushing, visits->sent, &next)) {
        visits->stored = visits->sent;
        ngx_paste_job_hurry(visits->job);

        return NGX_OK;
    }

    paste_tally_free(visits->flushing);
    visits->flushing = NULL;

    if (visits->dropped) {
        ngx_log_error(NGX_LOG_WARN, task->log, 0,
                      "paste_store \"%V\": %ui visits were not counted, as "
                      "earlier ones could not be stored in time",
                      &visits->store->name, visits->dropped);

        visits->dropped = 0;
    }

    return NGX_OK;
}
