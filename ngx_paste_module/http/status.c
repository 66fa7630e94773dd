/*
 * A scrape reads shared memory and asks no server, so it works when they are
 * all down.  Every label comes from a table of ours, never from a request.
 */

#include "http/status.h"

#include "http/route.h"
#include "store/shared.h"
#include "store/stats.h"


#define PAGE_SIZE_HINT 16384
#define MAX_LINE       512
#define MAX_BACKENDS   4


typedef struct {
    ngx_array_t text;
    ngx_flag_t  failed;
} page_t;


typedef struct {
    const char                  *name;
    const ngx_paste_net_stats_t *stats;
} backend_t;


static const char *const sources[NGX_PASTE_SOURCES] = {
    [NGX_PASTE_SOURCE_MEMORY] = "memory",
    [NGX_PASTE_SOURCE_REDIS] = "redis",
    [NGX_PASTE_SOURCE_POSTGRES] = "postgres",
    [NGX_PASTE_SOURCE_S3] = "s3",
};

static const char *const lanes[NGX_PASTE_LANES] = {
    [NGX_PASTE_LANE_READ] = "read",   [NGX_PASTE_LANE_WRITE] = "write",
    [NGX_PASTE_LANE_QUERY] = "query", [NGX_PASTE_LANE_BODY] = "body",
    [NGX_PASTE_LANE_JOB] = "job",
};

static const char *const batches[NGX_PASTE_BATCHES] = {
    [NGX_PASTE_BATCH_READ] = "read",
    [NGX_PASTE_BATCH_REDIS] = "redis",
    [NGX_PASTE_BATCH_INSERT] = "insert",
};


/* Adds a line. */
static void
put(page_t *page, const char *format, ...)
{
    u_char  line[MAX_LINE], *last, *room;
    va_list args;

    va_start(args, format);
    last = ngx_vslprintf(line, line + MAX_LINE - 1, format, args);
    va_end(args);

    *last++ = LF;

    room = ngx_array_push_n(&page->text, last - line);
    if (room == NULL) {
        page->failed = 1;
        return;
    }

    ngx_memcpy(room, line, last - line);
}


static void
declare(page_t *page, const char *name, const char *type, const char *help)
{
    put(page, "# HELP %s %s", name, help);
    put(page, "# TYPE %s %s", name, type);
}


static void
put_route(page_t *page, const ngx_atomic_t *counts, const char *method,
          const char *path)
{
    u_char     label[sizeof("other")];
    ngx_uint_t column, status;

    for (column = 0; column < NGX_PASTE_STATS_STATUSES; column++) {
        if (counts[column] == 0) {
            continue;
        }

        status = ngx_paste_stats_status(column);
        ngx_sprintf(label, status ? "%ui%Z" : "other%Z", status);

        put(page,
            "paste_requests_total{method=\"%s\",route=\"%s%s\",status=\"%s\"} "
            "%uA",
            method, *method ? "/" : "", path, label, counts[column]);
    }
}


static void
put_requests(page_t *page, const ngx_paste_counters_t *sum)
{
    ngx_uint_t               i;
    const ngx_paste_route_t *route;

    declare(page, "paste_requests_total", "counter", "Requests answered.");

    for (i = 0; i < NGX_PASTE_NO_ROUTE && (route = ngx_paste_route_at(i)); i++)
    {
        put_route(page, sum->requests[i], ngx_paste_method_name(route->method),
                  route->path);
    }

    put_route(page, sum->requests[NGX_PASTE_NO_ROUTE], "", "none");

    declare(page, "paste_reads_total", "counter",
            "Requests for an item, by the tier that answered.");

    for (i = NGX_PASTE_SOURCE_MEMORY; i < NGX_PASTE_SOURCES; i++) {
        put(page, "paste_reads_total{source=\"%s\"} %uA", sources[i],
            sum->sources[i]);
    }
}


static void
put_batches(page_t *page, const ngx_paste_counters_t *sum, ngx_uint_t kind)
{
    ngx_uint_t        i;
    const char       *name = batches[kind];
    ngx_atomic_uint_t count = 0;

    for (i = 0; i < NGX_PASTE_STATS_SIZES - 1; i++) {
        count += sum->batches[kind][i];
        put(page, "paste_batch_size_bucket{kind=\"%s\",le=\"%ui\"} %uA", name,
            (ngx_uint_t) 1 << i, count);
    }

    count += sum->batches[kind][i];

    put(page, "paste_batch_size_bucket{kind=\"%s\",le=\"+Inf\"} %uA", name,
        count);
    put(page, "paste_batch_size_sum{kind=\"%s\"} %uA", name,
        sum->batched[kind]);
    put(page, "paste_batch_size_count{kind=\"%s\"} %uA", name, count);
}


static void
put_load(page_t *page, const ngx_paste_stats_t *stats,
         const ngx_paste_counters_t *sum)
{
    ngx_uint_t i;

    declare(page, "paste_batch_size", "histogram",
            "Items that shared one command or statement.");

    for (i = 0; i < NGX_PASTE_BATCHES; i++) {
        put_batches(page, sum, i);
    }

    declare(page, "paste_queue_depth", "gauge",
            "Work waiting for PostgreSQL or in flight.");

    for (i = 0; i < NGX_PASTE_LANES; i++) {
        put(page, "paste_queue_depth{lane=\"%s\"} %ui", lanes[i],
            ngx_paste_stats_depth(stats, i));
    }
}


static void
put_latency(page_t *page, const backend_t *backend)
{
    static const char name[] = "paste_backend_latency_seconds";

    ngx_uint_t        i;
    ngx_atomic_uint_t count = 0;

    for (i = 0; i < NGX_PASTE_LATENCY_BUCKETS - 1; i++) {
        count += backend->stats->latency[i];
        put(page, "%s_bucket{backend=\"%s\",le=\"%.6f\"} %uA", name,
            backend->name, ngx_paste_latency_bounds[i] / 1e6, count);
    }

    count += backend->stats->latency[i];

    put(page, "%s_bucket{backend=\"%s\",le=\"+Inf\"} %uA", name, backend->name,
        count);
    put(page, "%s_sum{backend=\"%s\"} %.6f", name, backend->name,
        backend->stats->latency_us / 1e6);
    put(page, "%s_count{backend=\"%s\"} %uA", name, backend->name, count);
}


/* Those that are configured, and then a row of zeros. */
static void
list_backends(ngx_paste_store_t *store, backend_t *next)
{
    const ngx_paste_stats_t *stats = &store->shared->stats;

    *next++ = (backend_t){ "postgres", &stats->postgres };

    if (store->replicas.nelts) {
        *next++ = (backend_t){ "replicas", &stats->replicas };
    }

    if (store->redis) {
        *next++ = (backend_t){ "redis", &stats->redis };
    }

    if (store->s3) {
        *next++ = (backend_t){ "s3", &stats->s3 };
    }

    *next = (backend_t){ NULL, NULL };
}


static void
put_backends(page_t *page, ngx_paste_store_t *store)
{
    backend_t backends[MAX_BACKENDS + 1], *b;

    list_backends(store, backends);

    declare(page, "paste_backend_up", "gauge", "0 while the breaker is open.");

    for (b = backends; b->name; b++) {
        put(page, "paste_backend_up{backend=\"%s\"} %d", b->name,
            b->stats->down == 0);
    }

    declare(page, "paste_backend_failures_total", "counter",
            "Errors, timeouts and failed connections.");

    for (b = backends; b->name; b++) {
        put(page, "paste_backend_failures_total{backend=\"%s\"} %uA", b->name,
            b->stats->failures);
    }

    declare(page, "paste_backend_rejected_total", "counter",
            "Calls not made, for an open breaker or a full queue.");

    for (b = backends; b->name; b++) {
        put(page, "paste_backend_rejected_total{backend=\"%s\"} %uA", b->name,
            b->stats->rejected);
    }

    declare(page, "paste_backend_latency_seconds", "histogram",
            "Time from a call to its answer.");

    for (b = backends; b->name; b++) {
        put_latency(page, b);
    }
}


static void
put_lag(page_t *page, const ngx_paste_shared_t *shared)
{
    ngx_msec_t polled = shared->revocations.polled_at;

    declare(page, "paste_revocation_lag_seconds", "gauge",
            "Time since the revocation log was last read to its end.");

    if (polled == 0) {
        put(page, "paste_revocation_lag_seconds +Inf");
        return;
    }

    put(page, "paste_revocation_lag_seconds %.3f",
        ngx_max(ngx_paste_since(polled), 0) / 1e3);
}


ngx_int_t
ngx_paste_status_handler(ngx_http_request_t *r)
{
    static ngx_str_t type =
        ngx_string("text/plain; version=0.0.4; charset=utf-8");

    page_t                   page = { 0 };
    ngx_paste_loc_conf_t    *conf;
    ngx_paste_shared_t      *shared;
    ngx_paste_counters_t    *sum;
    ngx_http_complex_value_t body = { 0 };

    if (!(r->method & (NGX_HTTP_GET | NGX_HTTP_HEAD))) {
        return NGX_HTTP_NOT_ALLOWED;
    }

    conf = ngx_http_get_module_loc_conf(r, ngx_http_paste_module);
    shared = conf->status->shared;

    sum = ngx_palloc(r->pool, sizeof(ngx_paste_counters_t));

    if (sum == NULL
        || ngx_array_init(&page.text, r->pool, PAGE_SIZE_HINT, 1) != NGX_OK)
    {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    ngx_paste_stats_sum(&shared->stats, sum);

    put_requests(&page, sum);
    put_load(&page, &shared->stats, sum);
    put_backends(&page, conf->status);
    put_lag(&page, shared);

    if (page.failed) {
        return NGX_HTTP_INTERNAL_SERVER_ERROR;
    }

    body.value = paste_bytes(page.text.elts, page.text.nelts);

    return ngx_http_send_response(r, NGX_HTTP_OK, &type, &body);
}
