/*
 * A paste's bytes alone decide its type: its name and its uploader have no say.
 */

#include <libdeflate.h>

#include "model/item.h"
#include "model/media.h"


/* How much is looked at to tell text from other data. */
#define SAMPLE 1024

#define GZIP_MIN 256

/* An upload waits while a large paste is compressed. */
#define gzip_level(size) ((size) > PASTE_INLINE_MAX ? 1 : 3)


static paste_media_t
sniff_image(paste_str_t s)
{
    if (paste_str_starts(s, paste_str("\x89PNG\r\n\x1a\n"))) {
        return PASTE_MEDIA_PNG;
    }

    if (paste_str_starts(s, paste_str("\xff\xd8\xff"))) {
        return PASTE_MEDIA_JPEG;
    }

    /* A sentence could start as these two do. */

    if ((paste_str_starts(s, paste_str("GIF87a"))
         || paste_str_starts(s, paste_str("GIF89a")))
        && !paste_str_is_text(s))
    {
        return PASTE_MEDIA_GIF;
    }

    if (s.len >= 12 && paste_str_starts(s, paste_str("RIFF"))
        && paste_str_starts(paste_str_skip(s, 8), paste_str("WEBP"))
        && !paste_str_is_text(s))
    {
        return PASTE_MEDIA_WEBP;
    }

    return PASTE_MEDIA_BINARY;
}


/* Whether more than a few bytes, and one in every so many, cannot print. */
static bool
is_noisy(paste_str_t s, size_t every)
{
    size_t        i, count;
    unsigned char c;

    s.len = s.len < SAMPLE ? s.len : SAMPLE;

    for (count = 0, i = 0; i < s.len; i++) {
        c = s.data[i];

        /* A terminal's output has \a to \r, and escapes. */
        count += c < ' ' && (c < '\a' || (c > '\r' && c != '\033'));
    }

    return count > 2 + s.len / every;
}


paste_media_t
paste_media_sniff(paste_str_t content)
{
    paste_media_t image;

    image = sniff_image(content);
    if (image != PASTE_MEDIA_BINARY) {
        return image;
    }

    if (paste_str_is_utf8(content)) {
        return is_noisy(content, 4) ? PASTE_MEDIA_BINARY : PASTE_MEDIA_TEXT;
    }

    /* A tenth of random bytes are noise. */
    return is_noisy(content, 50)
                   || paste_str_starts(content, paste_str("%PDF-"))
               ? PASTE_MEDIA_BINARY
               : PASTE_MEDIA_LOOSE;
}


paste_str_t
paste_media_type(paste_media_t media)
{
    switch (media) {

    case PASTE_MEDIA_TEXT:
    case PASTE_MEDIA_LOOSE:
        return paste_str("text/plain; charset=utf-8");

    case PASTE_MEDIA_PNG:
        return paste_str("image/png");

    case PASTE_MEDIA_JPEG:
        return paste_str("image/jpeg");

    case PASTE_MEDIA_GIF:
        return paste_str("image/gif");

    case PASTE_MEDIA_WEBP:
        return paste_str("image/webp");

    default:
        return paste_str("application/octet-stream");
    }
}


static bool
is_plain(unsigned char c)
{
    return paste_is_alnum_or(c, "-._~+");
}


/* RFC 6266: a plain name for every client, then the true one if it differs. */
paste_str_t
paste_media_disposition(const paste_pool_t *pool, bool download,
                        paste_str_t filename)
{
    bool           exact;
    size_t         i;
    paste_str_t    kind;
    unsigned char *start, *p;

    kind = download ? paste_str("attachment") : paste_str("inline");

    if (filename.len == 0) {
        return kind;
    }

    start =
        paste_alloc(pool, kind.len + 4 * filename.len
                              + sizeof("; filename=\"\"; filename*=UTF-8''"));
    if (start == NULL) {
        return paste_bytes(NULL, 0);
    }

    p = paste_append(paste_append(start, kind), paste_str("; filename=\""));
    exact = true;

    for (i = 0; i < filename.len; i++) {
        *p = is_plain(filename.data[i]) ? filename.data[i] : '_';
        exact &= *p++ == filename.data[i];
    }

    *p++ = '"';

    if (!exact) {
        p = paste_append(p, paste_str("; filename*=UTF-8''"));
        p = paste_percent_encode(p, filename, is_plain);
    }

    return paste_bytes(start, p - start);
}


bool
paste_media_gzip(const paste_pool_t *pool, paste_str_t content,
                 paste_str_t *gzip)
{
    size_t                        room, len;
    unsigned char                *buf;
    struct libdeflate_compressor *compressor;

    if (content.len < GZIP_MIN) {
        return false;
    }

    /* libdeflate gives up when it runs out of room. */
    room = content.len - content.len / 8;

    buf = paste_alloc(pool, room);
    if (buf == NULL) {
        return false;
    }

    compressor = libdeflate_alloc_compressor(gzip_level(content.len));
    if (compressor == NULL) {
        return false;
    }

    len = libdeflate_gzip_compress(compressor, content.data, content.len, buf,
                                   room);
    libdeflate_free_compressor(compressor);

    if (len == 0) {
        return false;
    }

    *gzip = paste_bytes(buf, len);

    return true;
}
