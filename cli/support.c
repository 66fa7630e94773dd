/*
 * Failing, and memory: see support.h.
 */

#include <fcntl.h>
#include <openssl/evp.h>
#include <unistd.h>

#include "support.h"


#define BLOCK_SIZE (64 * 1024UL)


typedef struct block_s block_t;

struct block_s {
    block_t *next;
    size_t   left;
    char     data[];
};


static void *pool_alloc(void *data, size_t size);


const paste_pool_t scratch = { pool_alloc, NULL };

static block_t *blocks;


static void *
checked(void *memory)
{
    if (memory == NULL) {
        fail("out of memory");
    }

    return memory;
}


void *
allocate(size_t size)
{
    return checked(malloc(size));
}


void *
scratch_alloc(size_t size)
{
    block_t *block;
    size_t   room;

    size = (size + sizeof(void *) - 1) & ~(sizeof(void *) - 1);

    if (blocks == NULL || blocks->left < size) {
        room = size > BLOCK_SIZE ? size : BLOCK_SIZE;

        block = allocate(sizeof(block_t) + room);
        block->next = blocks;
        block->left = room;
        blocks = block;
    }

    blocks->left -= size;

    return blocks->data + blocks->left;
}


static void *
pool_alloc(void *data, size_t size)
{
    return scratch_alloc(size);
}


void
scratch_clear(void)
{
    block_t *next;

    for (/* void */; blocks != NULL; blocks = next) {
        next = blocks->next;
        free(blocks);
    }
}


paste_str_t
scratch_copy(paste_str_t s)
{
    unsigned char *copy = scratch_alloc(s.len + 1);

    *paste_append(copy, s) = '\0';

    return paste_bytes(copy, s.len);
}


unsigned char *
buffer_reserve(buffer_t *buffer, size_t more)
{
    if (buffer->size - buffer->len <= more) {
        buffer->size = 2 * buffer->len + more + 1;
        buffer->data = checked(realloc(buffer->data, buffer->size));
    }

    return buffer->data + buffer->len;
}


void
buffer_append(buffer_t *buffer, paste_str_t s)
{
    paste_append(buffer_reserve(buffer, s.len), s);
    buffer->len += s.len;
}


json_t *
base64(paste_str_t bytes)
{
    unsigned char *text = allocate(bytes.len / 3 * 4 + 5);
    json_t        *string;

    string = paste_json_string(
        paste_bytes(text, EVP_EncodeBlock(text, bytes.data, (int) bytes.len)));
    free(text);

    return string;
}


FILE *
open_input(const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");

    if (file == NULL) {
        err(EXIT_FAILURE, "%s", path);
    }

    return file;
}


FILE *
open_output(const char *path)
{
    int fd;

    if (strcmp(path, "-") == 0) {
        return stdout;
    }

    fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (fd == -1) {
        err(EXIT_FAILURE, "%s", path);
    }

    return checked(fdopen(fd, "w"));
}


void
close_output(FILE *file, const char *path)
{
    if (fflush(file) != 0 || ferror(file)
        || (file != stdout && fclose(file) != 0)) {
        err(EXIT_FAILURE, "cannot write %s", path);
    }
}
