/*
 * A paste's bytes as the last member of a JSON object, escaped on their way
 * out.
 */

#include "http/item.h"
#include "http/response.h"
#include "http/stream.h"
#include "model/json.h"
#include "model/media.h"


/* "\u001f" for one byte; base64 grows less. */
#define MAX_GROWTH 6

/* Up to this size the answer is one buffer, with a length. */
#define MAX_WHOLE (16 * 1024L)


typedef struct {
    ngx_paste_stream_t stream;

    /* Bytes short of a group of three, left over from the last piece. */
    u_char spare[3];
    size_t nspare;
} json_stream_t;


static ngx_int_t send_whole(ngx_paste_stream_t *stream, ngx_str_t bytes);
static ngx_int_t begin(ngx_paste_stream_t *stream);
static u_char *escape(ngx_paste_stream_t *stream, u_char *out, ngx_str_t bytes);
static u_char *encode(ngx_paste_stream_t *stream, u_char *out, ngx_str_t bytes);
static u_char *base64(u_char *out, ngx_str_t bytes);


ngx_int_t
ngx_paste_send_in_json(ngx_paste_request_t *pr, json_t *object,
                       const char *text_name, const char *base64_name)
{
    const paste_item_t *item = &pr->lookup.item;
    ngx_flag_t          text =
        item->media == PASTE_MEDIA_TEXT
        || (item->body.len == 0 && paste_str_is_utf8(item->content));
    ngx_paste_stream_t *stream;

    stream = ngx_pcalloc(pr->r->pool, sizeof(json_stream_t));

    /* The object is dumped with an empty string last, and cut open there. */

    if (stream != NULL
        && json_object_set_new(object, text ? text_name : base64_name,
                               json_string(""))
               == 0)
    {
        stream->head = paste_json_dump(&pr->task.memory, object);
    }

    json_decref(object);

    if (stream == NULL || stream->head.data == NULL) {
        return NGX_ERROR;
    }

    stream->head.len -= sizeof("\"}") - 1;
    stream->tail = paste_str("\"}\n");

    stream->pr = pr;
    stream->end = item->size;
    stream->begin = begin;
    stream->encode = text ? escape : encode;
    stream->growth = MAX_GROWTH;
    stream->probe = pr->r->method == NGX_HTTP_HEAD;

    return item->size <= MAX_WHOLE ? send_whole(stream, item->content)
                                   : ngx_paste_stream(stream);
}


static ngx_int_t
send_whole(ngx_paste_stream_t *stream, ngx_str_t bytes)
{
    u_char *start, *p;

    start = ngx_pnalloc(stream->pr->r->pool, stream->head.len
                                                 + MAX_GROWTH * bytes.len
                                                 + stream->tail.len);
    if (start == NULL) {
        return NGX_ERROR;
    }

    stream->offset = stream->end;

    p = stream->encode(stream, paste_append(start, stream->head), bytes);
    p = paste_append(p, stream->tail);

    return ngx_paste_send(stream->pr, NGX_HTTP_OK,
                          paste_str("application/json"),
                          paste_bytes(start, p - start));
}


static ngx_int_t
begin(ngx_paste_stream_t *stream)
{
    return ngx_paste_send_header(stream->pr, NGX_HTTP_OK,
                                 paste_str("application/json"), -1);
}


static u_char *
escape(ngx_paste_stream_t *stream, u_char *out, ngx_str_t bytes)
{
    return (u_char *) ngx_escape_json(out, bytes.data, bytes.len);
}


static u_char *
encode(ngx_paste_stream_t *stream, u_char *out, ngx_str_t bytes)
{
    json_stream_t *json = (json_stream_t *) stream;
    ngx_flag_t     last = stream->offset == stream->end;
    size_t         whole;

    while (json->nspare % 3 != 0 && bytes.len > 0) {
        json->spare[json->nspare++] = *bytes.data++;
        bytes.len--;
    }

    if (json->nspare == 3 || last) {
        out = base64(out, paste_bytes(json->spare, json->nspare));
        json->nspare = 0;
    }

    whole = last ? bytes.len : bytes.len - bytes.len % 3;

    ngx_memcpy(json->spare + json->nspare, bytes.data + whole,
               bytes.len - whole);
    json->nspare += bytes.len - whole;

    return base64(out, paste_bytes(bytes.data, whole));
}


static u_char *
base64(u_char *out, ngx_str_t bytes)
{
    ngx_str_t encoded = { 0, out };

    ngx_encode_base64(&encoded, &bytes);

    return out + encoded.len;
}
