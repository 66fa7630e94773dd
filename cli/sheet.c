/*
 * CSV: see sheet.h.  libcsv is fed a line at a time, and strictly, so that a
 * stray quote costs its own line and never swallows the following ones.
 */

#include <csv.h>
#include <errno.h>
#include <iconv.h>
#include <sys/stat.h>

#include "sheet.h"


#define READ_SIZE (64 * 1024L)

#define MAX_ROW   (1024 * 1024L)
#define MAX_PASTE (1536 * MAX_ROW)

#define BOM "\xef\xbb\xbf"


static struct {
    const char *path;
    FILE       *file;
    struct stat stat;
    off_t       consumed;

    bool     converting;
    iconv_t  converter;
    buffer_t raw; /* read, and not yet converted */

    buffer_t text;  /* in UTF-8 */
    size_t   start; /* of the next row */
    size_t   line;
    size_t   max_line;

    struct csv_parser parser;
    buffer_t          cells; /* each with a NUL after it */
    size_t            lengths[SHEET_MAX_CELLS];
    size_t            count;
    bool              complete;
    bool              blank;
} in;


static void
read_into(buffer_t *buffer)
{
    size_t len =
        fread(buffer_reserve(buffer, READ_SIZE), 1, READ_SIZE, in.file);

    if (ferror(in.file)) {
        err(EXIT_FAILURE, "%s", in.path);
    }

    buffer->len += len;
    in.consumed += (off_t) len;
}


static void
drop_front(buffer_t *buffer, size_t count)
{
    buffer->len -= count;
    memmove(buffer->data, buffer->data + count, buffer->len);
}


static void
convert(void)
{
    size_t left = in.raw.len, room = 4 * left + 1;
    char  *from = (char *) in.raw.data;
    char  *to = (char *) buffer_reserve(&in.text, room);

    /* A character may be cut by the end of what has been read so far. */

    if (iconv(in.converter, &from, &left, &to, &room) == (size_t) -1
        && (errno == EILSEQ || feof(in.file)))
    {
        fail("%s: byte %lld is not valid in the file's encoding", in.path,
             (long long) (in.consumed - (off_t) left + 1));
    }

    in.text.len = (unsigned char *) to - in.text.data;
    drop_front(&in.raw, in.raw.len - left);
}


/* Adds to the text, whose last line always gets an end.  False after that. */

static bool
fill(void)
{
    if (feof(in.file)) {
        return false;
    }

    drop_front(&in.text, in.start);
    in.start = 0;

    read_into(in.converting ? &in.raw : &in.text);

    if (in.converting) {
        convert();
    }

    if (feof(in.file)) {
        buffer_append(&in.text, paste_str("\n"));
    }

    return true;
}


void
sheet_open(const char *path, const char *encoding)
{
    paste_str_t first;

    in.path = path;
    in.file = open_input(path);
    in.line = 1;
    in.max_line = MAX_ROW;

    if (fstat(fileno(in.file), &in.stat) != 0) {
        err(EXIT_FAILURE, "%s", path);
    }

    read_into(&in.text);
    first = buffer_str(&in.text);

    if (paste_str_starts(first, paste_str("PK\3\4"))
        || paste_str_starts(first, paste_str("\x1f\x8b")))
    {
        fail("%s: is a workbook or an archive, not CSV", path);
    }

    if (encoding == NULL
        && (paste_str_starts(first, paste_str("\xff\xfe"))
            || paste_str_starts(first, paste_str("\xfe\xff"))))
    {
        encoding = "UTF-16";
    }

    if (encoding != NULL) {
        in.converting = true;
        in.converter = iconv_open("UTF-8", encoding);

        if ((intptr_t) in.converter == -1) {
            misuse("--encoding: \"%s\" is not known; see iconv -l", encoding);
        }

        in.raw = in.text;
        in.text = (buffer_t){ 0 };
        convert();
    }

    if (feof(in.file)) {
        buffer_append(&in.text, paste_str("\n"));
    }

    if (paste_str_starts(buffer_str(&in.text), paste_str(BOM))) {
        in.start = strlen(BOM);
    }

    csv_init(&in.parser, 0);
    csv_set_blk_size(&in.parser, MAX_ROW);
}


bool
sheet_is(const char *path)
{
    struct stat other;

    return stat(path, &other) == 0 && other.st_dev == in.stat.st_dev
           && other.st_ino == in.stat.st_ino;
}


void
sheet_allow_pastes(void)
{
    in.max_line = MAX_PASTE;
}


double
sheet_share(void)
{
    return S_ISREG(in.stat.st_mode) && in.stat.st_size
               ? (double) in.consumed / (double) in.stat.st_size
               : -1;
}


/* The line at this offset into the row, with its end; empty after the last. */

static paste_str_t
line_at(size_t offset)
{
    unsigned char *line;
    size_t         len = 0, have;

    for (;;) {
        line = in.text.data + in.start + offset;
        have = in.text.len - in.start - offset;

        while (len < have && line[len] != '\n' && line[len] != '\r') {
            len++;
        }

        /* The byte after a CR must be at hand too. */

        if (len + 1 < have || !fill()) {
            break;
        }

        if (len > in.max_line) {
            fail("%s:%zu: is longer than %zu MB", in.path, in.line,
                 in.max_line / MAX_ROW);
        }
    }

    if (len + 1 < have && line[len] == '\r' && line[len + 1] == '\n') {
        len++;
    }

    return paste_bytes(line, len < have ? len + 1 : 0);
}


static void
cell_found(void *data, size_t len, void *unused)
{
    paste_str_t cell = paste_bytes(data, len);

    if (in.count < SHEET_MAX_CELLS) {
        buffer_append(&in.cells, cell);
        in.cells.data[in.cells.len++] = '\0';

        in.lengths[in.count++] = len;
        in.blank = in.blank && paste_str_trim(cell).len == 0;
    }
}


static void
row_found(int end, void *unused)
{
    in.complete = true;
}


/* Gives how many lines make the row, and their length; 0 if no row does. */

static size_t
split(bool strict, size_t *bytes)
{
    paste_str_t line;
    size_t      lines = 0;

    csv_fini(&in.parser, NULL, NULL, NULL);
    csv_set_opts(&in.parser, strict ? CSV_STRICT : 0);

    in.count = in.cells.len = 0;
    in.complete = false;
    in.blank = true;

    for (*bytes = 0; !in.complete; lines++) {
        if (lines && (!strict || *bytes > MAX_ROW)) {
            return 0;
        }

        line = line_at(*bytes);
        *bytes += line.len;

        if (line.len == 0
            || csv_parse(&in.parser, line.data, line.len, cell_found, row_found,
                         NULL)
                   != line.len)
        {
            return 0;
        }
    }

    return lines;
}


static void
describe(row_t *row)
{
    unsigned char *p = scratch_copy(buffer_str(&in.cells)).data;
    size_t         i;

    row->count = in.count;
    row->cells = scratch_alloc(in.count * sizeof(paste_str_t));
    row->fault = in.complete ? NULL : "a quote is not closed";

    for (i = 0; i < in.count; p += in.lengths[i++] + 1) {
        row->cells[i] = paste_bytes(p, in.lengths[i]);
    }
}


bool
sheet_peek(row_t *row, char separator)
{
    csv_set_delim(&in.parser, separator);

    (void) split(false, &row->bytes);
    describe(row);

    return row->bytes != 0;
}


bool
sheet_skip(void)
{
    size_t len = line_at(0).len;

    in.start += len;
    in.line++;

    return len != 0;
}


bool
sheet_read(row_t *row)
{
    size_t lines;

    do {
        while (paste_str_trim(line_at(0)).len == 0) {
            if (!sheet_skip()) {
                return false;
            }
        }

        lines = split(true, &row->bytes);

        if (lines == 0 && split(false, &row->bytes) == 0) {
            csv_fini(&in.parser, cell_found, NULL, NULL);
        }

        row->line = in.line;

        in.start += row->bytes;
        in.line += lines ? lines : 1;

    } while (in.blank);

    describe(row);

    return true;
}


/* A spreadsheet that splits at ";" or at tabs starts a cell after those too. */

static bool
may_start_cell(paste_str_t cell, size_t i)
{
    return i == 0 || cell.data[i - 1] == ';' || cell.data[i - 1] == '\t';
}


static bool
needs_guard(paste_str_t cell, size_t i)
{
    while (i < cell.len && (cell.data[i] == ' ' || cell.data[i] == '"')) {
        i++;
    }

    return i < cell.len && paste_is_one_of(cell.data[i], "=+-@\t\r\n'");
}


void
sheet_write(FILE *out, paste_str_t cell, char after)
{
    static buffer_t guarded, quoted;
    size_t          i, size;

    if (cell.len) {
        buffer_reserve(&guarded, 2 * cell.len);

        for (size = i = 0; i < cell.len; i++) {
            if (may_start_cell(cell, i) && needs_guard(cell, i)) {
                guarded.data[size++] = '\'';
            }

            guarded.data[size++] = cell.data[i];
        }

        buffer_reserve(&quoted, 2 * size + 2);
        fwrite(quoted.data, 1,
               csv_write(quoted.data, quoted.size, guarded.data, size), out);
    }

    putc_unlocked(after, out);
}


void
sheet_unguard(paste_str_t *cell)
{
    size_t i, len = 0;

    if (memchr(cell->data, '\'', cell->len) == NULL) {
        return;
    }

    for (i = 0; i < cell->len; i++) {
        if (cell->data[i] == '\'' && may_start_cell(*cell, len)
            && needs_guard(*cell, i + 1))
        {
            i++;
        }

        cell->data[len++] = cell->data[i];
    }

    cell->data[len] = '\0';
    cell->len = len;
}
