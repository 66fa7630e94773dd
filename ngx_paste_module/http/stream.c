/*
 * Streaming a paste: see stream.h.
 */

#include "http/response.h"
#include "http/stream.h"
#include "model/hash.h"
#include "store/body.h"
#include "store/memory.h"


/* How much is encoded at a time. */
#define SLICE (16 * 1024L)

/*
 * A worker's buffers for whole chunks.  Readers beyond those get small ones,
 * which take more calls to the store but cost no more than nginx's own.
 */
#define LARGE_BUFFERS 64
#define SMALL_BUFFER  (64 * 1024L)

/*
 * What may be kept in the memory tier: a share of it, and no more than nginx
 * would itself send in one turn of the event loop.
 */
#define CACHE_SHARE 8
#define MAX_CACHED  (2048 * 1024L)

/* Well within the lease of a burnt paste's body. */
#define HOLD_INTERVAL 60000


static ngx_flag_t is_worth_caching(ngx_paste_stream_t *stream);
static void       release(void *data);
static ngx_int_t  fetch(ngx_paste_stream_t *stream, off_t length);
static ngx_flag_t recall(ngx_paste_stream_t *stream);
static ngx_int_t  fetched(ngx_paste_task_t *task, void *data);
static ngx_int_t  begin(ngx_paste_task_t *task, void *data);
static ngx_int_t  pump(ngx_paste_task_t *task, void *data);


static ngx_uint_t large_buffers;


ngx_int_t
ngx_paste_stream(ngx_paste_stream_t *stream)
{
    ngx_paste_request_t *pr = stream->pr;
    const paste_item_t  *item = &pr->lookup.item;
    ngx_pool_cleanup_t  *cleanup;

    ngx_paste_then(&pr->task, begin, stream);

    if (item->body.len == 0) {
        stream->unsent = item->content;
        return NGX_OK;
    }

    cleanup = ngx_pool_cleanup_add(pr->r->pool, 0);
    if (cleanup == NULL) {
        return NGX_ERROR;
    }

    cleanup->handler = release;
    cleanup->data = stream;

    stream->held_at = ngx_current_msec;
    stream->large = large_buffers < LARGE_BUFFERS;
    large_buffers += stream->large;

    stream->cached = is_worth_caching(stream);

    return fetch(stream, stream->probe && !stream->cached
                             ? 1
                             : stream->end - stream->offset);
}


/*
 * An item that came from memory is unguarded, and has been read before.  Whole
 * downloads ask for the same chunks each time, which ranges would not.
 */

static ngx_flag_t
is_worth_caching(ngx_paste_stream_t *stream)
{
    ngx_paste_request_t *pr = stream->pr;
    off_t                most = (off_t) pr->store->cache_size / CACHE_SHARE;

    return pr->lookup.source == NGX_PASTE_SOURCE_MEMORY && stream->large
           && stream->encode == NULL && pr->r->headers_in.range == NULL
           && stream->end - stream->offset <= ngx_min(most, MAX_CACHED);
}


static void
release(void *data)
{
    ngx_paste_stream_t *stream = data;
    const paste_item_t *item = &stream->pr->lookup.item;

    large_buffers -= stream->large;

    if (item->max_uses) {
        ngx_paste_body_release(stream->pr->store, item->body);
    }
}


static ngx_int_t
fetch(ngx_paste_stream_t *stream, off_t length)
{
    ngx_paste_request_t *pr = stream->pr;
    const paste_item_t  *item = &pr->lookup.item;
    off_t most = stream->large ? NGX_PASTE_BODY_CHUNK : SMALL_BUFFER;

    if (item->max_uses && ngx_current_msec - stream->held_at > HOLD_INTERVAL) {
        stream->held_at = ngx_current_msec;
        ngx_paste_body_hold(pr->store, item->body);
    }

    if (stream->cached && recall(stream)) {
        return NGX_OK;
    }

    pr->lookup.source = ngx_paste_body_source(item->body);

    ngx_paste_then(&pr->task, fetched, stream);

    return ngx_paste_body_read(&pr->task, pr->store, item->body, stream->offset,
                               ngx_min(length, most));
}


/*
 * A cached chunk is followed by its body's name.  A body never changes, and is
 * reached only through a live item, so a chunk needs no revoking.
 */

static ngx_flag_t
recall(ngx_paste_stream_t *stream)
{
    ngx_paste_request_t *pr = stream->pr;
    ngx_str_t            name = pr->lookup.item.body;

    ngx_pfree(pr->task.pool, stream->chunk.data);

    stream->chunk = ngx_paste_memory_get(pr->store, pr->task.pool,
                                         paste_hash(name, stream->offset));

    if (stream->chunk.len <= name.len) {
        return 0;
    }

    stream->unsent =
        paste_bytes(stream->chunk.data, stream->chunk.len - name.len);

    return paste_str_equal(paste_str_skip(stream->chunk, stream->unsent.len),
                           name);
}


static ngx_int_t
fetched(ngx_paste_task_t *task, void *data)
{
    ngx_paste_stream_t *stream = data;
    const ngx_str_t    *bytes = task->result;
    ngx_str_t           name = stream->pr->lookup.item.body;
    size_t              size = bytes->len + name.len;

    if (stream->chunk.len < size) {
        ngx_pfree(task->pool, stream->chunk.data);

        stream->chunk = paste_bytes(ngx_pnalloc(task->pool, size), size);
        if (stream->chunk.data == NULL) {
            return NGX_ERROR;
        }
    }

    paste_append(paste_append(stream->chunk.data, *bytes), name);
    stream->unsent = paste_bytes(stream->chunk.data, bytes->len);

    if (stream->cached) {
        ngx_paste_memory_put(stream->pr->store,
                             paste_hash(name, stream->offset),
                             paste_bytes(stream->chunk.data, size));
    }

    return NGX_OK;
}


static ngx_int_t
begin(ngx_paste_task_t *task, void *data)
{
    ngx_paste_stream_t *stream = data;
    off_t               read_at = stream->offset;
    ngx_int_t           rc;

    if (stream->encode != NULL) {
        stream->piece = ngx_pnalloc(
            task->pool, stream->growth * ngx_min(stream->end, SLICE) + 4);

        if (stream->piece == NULL) {
            return NGX_ERROR;
        }
    }

    rc = stream->begin(stream);

    if (rc != NGX_OK || stream->pr->r->header_only) {
        return rc;
    }

    if (stream->offset != read_at) {
        stream->unsent.len = 0;
    }

    ngx_paste_then(task, pump, stream);

    return stream->head.len ? ngx_paste_send_piece(stream->pr, stream->head, 0)
                            : NGX_OK;
}


static ngx_int_t
pump(ngx_paste_task_t *task, void *data)
{
    ngx_paste_stream_t *stream = data;
    ngx_str_t           piece = stream->unsent;

    if (stream->offset == stream->end) {
        return ngx_paste_send_piece(stream->pr, stream->tail, 1);
    }

    ngx_paste_then(task, pump, stream);

    if (piece.len == 0) {
        return fetch(stream, stream->end - stream->offset);
    }

    piece.len = ngx_min((off_t) piece.len, stream->end - stream->offset);

    if (stream->encode != NULL) {
        piece.len = ngx_min(piece.len, SLICE);
    }

    stream->unsent.data += piece.len;
    stream->unsent.len -= piece.len;
    stream->offset += (off_t) piece.len;

    if (stream->encode != NULL) {
        piece = paste_bytes(stream->piece,
                            stream->encode(stream, stream->piece, piece)
                                - stream->piece);
    }

    return piece.len ? ngx_paste_send_piece(stream->pr, piece, 0) : NGX_OK;
}
