/*
 * hiredis's reader, with limits.  A reply is built in a pool that the next one
 * reuses, so that the usual reply allocates nothing.
 */

#ifndef NGX_PASTE_REDIS_READER_H
#define NGX_PASTE_REDIS_READER_H


#include "net/redis.h"

#include "model/str.h"


typedef struct {
    redisReader *parser;
    ngx_pool_t  *pool;
    redisReply  *reply; /* being built */
    size_t       used;  /* by it */
    size_t       skip;  /* what is still to come of a string too long to keep */
    ngx_flag_t   complete;
} ngx_paste_redis_reader_t;


/* reader must be zeroed; so it is after ngx_paste_redis_reader_free(). */
ngx_int_t ngx_paste_redis_reader_init(ngx_paste_redis_reader_t *reader);
void      ngx_paste_redis_reader_free(ngx_paste_redis_reader_t *reader);

/*
 * Takes bytes off the front of input.  NGX_OK leaves a reply in reader->reply
 * until the next call, and NGX_AGAIN asks for more input.  After NGX_ERROR the
 * reader can only be freed.
 */
ngx_int_t ngx_paste_redis_read(ngx_paste_redis_reader_t *reader,
                               ngx_str_t                *input);

/* The text of a string, status or error; empty for anything else. */
#define ngx_paste_redis_text(reply) paste_bytes((reply)->str, (reply)->len)

/* An element of an array; nil if reply is no array, or a shorter one. */
const redisReply *ngx_paste_redis_element(const redisReply *reply,
                                          size_t            index);


#endif
