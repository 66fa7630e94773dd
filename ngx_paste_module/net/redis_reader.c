/*
 * Whatever a server sends, a reader holds at most one value's worth of input
 * and one reply's worth of objects.
 */

#include "net/redis_reader.h"


/* The parser moves its unread input after each reply, so it gets little. */
#define FEED_SIZE 16384

#define POOL_SIZE (512 * 1024)
#define POOL_KEEP (4 * 1024 * 1024)
#define MAX_DEPTH 6

/* Room for the elements of a reply whose strings have used up their share. */
#define MAX_USED (NGX_PASTE_REDIS_MAX_REPLY + 1024 * 1024)

/* Of the line that gives a string's length, and the end of the string. */
#define MAX_FRAMING (NGX_INT64_LEN + 4)


#if (HIREDIS_MAJOR >= 1)
typedef size_t count_t;
#else
typedef int count_t;
#endif


static redisReply nil = { .type = REDIS_REPLY_NIL };


/* A reply followed by size bytes, in its place in the tree. */
static redisReply *
create(const redisReadTask *task, int type, size_t size)
{
    redisReply               *reply, *parent;
    ngx_paste_redis_reader_t *reader = task->privdata;

    size += sizeof(redisReply);
    reader->used += size;

    reply = reader->used <= MAX_USED ? ngx_palloc(reader->pool, size) : NULL;
    if (reply == NULL) {
        return NULL;
    }

    *reply = (redisReply){ .type = type };

    if (task->parent) {
        parent = task->parent->obj;
        parent->element[task->idx] = reply;

    } else {
        reader->reply = reply;
    }

    return reply;
}


static void *
create_nil(const redisReadTask *task)
{
    return create(task, REDIS_REPLY_NIL, 0);
}


static void *
create_integer(const redisReadTask *task, long long value)
{
    redisReply *reply;

    reply = create(task, REDIS_REPLY_INTEGER, 0);
    if (reply) {
        reply->integer = value;
    }

    return reply;
}


static void *
create_string(const redisReadTask *task, char *text, size_t len)
{
    redisReply               *reply;
    ngx_paste_redis_reader_t *reader = task->privdata;

    if (len > NGX_PASTE_REDIS_MAX_VALUE
        || reader->used + len > NGX_PASTE_REDIS_MAX_REPLY)
    {
        return create_nil(task);
    }

    reply = create(task, task->type, len + 1);
    if (reply) {
        reply->str = (char *) (reply + 1);
        reply->len = len;
        *ngx_cpymem(reply->str, text, len) = '\0';
    }

    return reply;
}


static void *
create_array(const redisReadTask *task, count_t count)
{
    size_t               i, depth;
    redisReply          *reply;
    const redisReadTask *outer;

    for (depth = 1, outer = task->parent; outer; outer = outer->parent) {
        depth++;
    }

    if (depth > MAX_DEPTH || (size_t) count > MAX_USED / sizeof(redisReply)) {
        return NULL;
    }

    reply = create(task, REDIS_REPLY_ARRAY, count * sizeof(redisReply *));
    if (reply == NULL) {
        return NULL;
    }

    reply->element = (redisReply **) (reply + 1);
    reply->elements = count;

    /* hiredis 1.x passes over the RESP3 types that have no function here */
    for (i = 0; i < reply->elements; i++) {
        reply->element[i] = &nil;
    }

    return reply;
}


static redisReplyObjectFunctions functions = {
    .createString = create_string,
    .createArray = create_array,
    .createInteger = create_integer,
    .createNil = create_nil,
};


static ngx_int_t
renew_pool(ngx_paste_redis_reader_t *reader)
{
    if (reader->pool) {
        ngx_destroy_pool(reader->pool);
    }

    reader->pool = ngx_create_pool(POOL_SIZE, ngx_cycle->log);
    if (reader->pool == NULL) {
        return NGX_ERROR;
    }

    /* values too, not only what fits a page, come from the pool's blocks */
    reader->pool->max = POOL_SIZE / 4;

    return NGX_OK;
}


static ngx_int_t
forget_reply(ngx_paste_redis_reader_t *reader)
{
    size_t used = reader->used;

    reader->reply = NULL;
    reader->used = 0;
    reader->complete = 0;

    if (used > POOL_KEEP) {
        return renew_pool(reader);
    }

    ngx_reset_pool(reader->pool);

    return NGX_OK;
}


/*
 * The parser has no limit of its own: it waits, at a string's length, for all
 * of the string.  Show it the length of a nil instead, and drop the rest.
 */
static ngx_int_t
skip_string(ngx_paste_redis_reader_t *reader)
{
    u_char      *start, *end;
    size_t       held;
    ssize_t      len;
    redisReader *parser = reader->parser;

    start = (u_char *) parser->buf + parser->pos;
    held = parser->len - parser->pos;

    end = ngx_strlchr(start, start + NGX_INT64_LEN, CR);
    if (end == NULL || end[1] != LF) {
        return NGX_ERROR;
    }

    len = ngx_atosz(start, end - start);
    if (len == NGX_ERROR) {
        return NGX_ERROR;
    }

    reader->skip = (size_t) len + (end - start) + 4 - held;
    parser->pos = parser->len;

    return redisReaderFeed(parser, "-1" CRLF, 4) == REDIS_OK ? NGX_OK
                                                             : NGX_ERROR;
}


static size_t
consume(ngx_str_t *input, size_t most)
{
    size_t n = ngx_min(input->len, most);

    input->data += n;
    input->len -= n;

    return n;
}


ngx_int_t
ngx_paste_redis_read(ngx_paste_redis_reader_t *reader, ngx_str_t *input)
{
    void        *object;
    const char  *piece;
    redisReader *parser = reader->parser;

    if (reader->complete && forget_reply(reader) != NGX_OK) {
        return NGX_ERROR;
    }

    for (;;) {
        reader->skip -= consume(input, reader->skip);

        if (reader->skip) {
            return NGX_AGAIN;
        }

        if (parser->pos < parser->len) {
            if (redisReaderGetReply(parser, &object) != REDIS_OK) {
                return NGX_ERROR;
            }

            if (object) {
                reader->complete = 1;
                return reader->reply ? NGX_OK : NGX_ERROR;
            }

            if (parser->len - parser->pos
                > NGX_PASTE_REDIS_MAX_VALUE + MAX_FRAMING) {
                if (skip_string(reader) != NGX_OK) {
                    return NGX_ERROR;
                }

                continue;
            }
        }

        if (input->len == 0) {
            return NGX_AGAIN;
        }

        piece = (const char *) input->data;

        if (redisReaderFeed(parser, piece, consume(input, FEED_SIZE))
            != REDIS_OK) {
            return NGX_ERROR;
        }
    }
}


ngx_int_t
ngx_paste_redis_reader_init(ngx_paste_redis_reader_t *reader)
{
    reader->parser = redisReaderCreateWithFunctions(&functions);
    if (reader->parser == NULL) {
        return NGX_ERROR;
    }

    reader->parser->privdata = reader;
    reader->parser->maxbuf = 0; /* keep the buffer between replies */

    return renew_pool(reader);
}


void
ngx_paste_redis_reader_free(ngx_paste_redis_reader_t *reader)
{
    if (reader->parser) {
        redisReaderFree(reader->parser);
    }

    if (reader->pool) {
        ngx_destroy_pool(reader->pool);
    }

    ngx_memzero(reader, sizeof(ngx_paste_redis_reader_t));
}


const redisReply *
ngx_paste_redis_element(const redisReply *reply, size_t index)
{
    return reply && index < reply->elements ? reply->element[index] : &nil;
}
