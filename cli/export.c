/*
 * The export command.  It holds one page, or one large paste, at a time.
 */

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client.h"
#include "model/record.h"
#include "progress.h"
#include "sheet.h"


/* Where the file is written until it is whole. */
static char *partial;


static void
remove_partial(void)
{
    unlink(partial);
}


static void
interrupted(int number)
{
    remove_partial();

    signal(number, SIG_DFL);
    raise(number);
}


/* An export that fails leaves an earlier one as it was. */

static FILE *
begin_file(const char *path)
{
    struct stat old;
    FILE       *file;
    int         fd;

    if (strcmp(path, "-") == 0
        || (lstat(path, &old) == 0 && !S_ISREG(old.st_mode))) {
        return open_output(path);
    }

    partial = strdup(format("%s.partial-XXXXXX", path));

    fd = mkstemp(partial);
    file = fd == -1 ? NULL : fdopen(fd, "w");

    if (file == NULL) {
        err(EXIT_FAILURE, "%s", path);
    }

    atexit(remove_partial);
    signal(SIGINT, interrupted);
    signal(SIGTERM, interrupted);

    return file;
}


static void
end_file(FILE *file, const char *path)
{
    if (partial != NULL && (fflush(file) != 0 || fsync(fileno(file)) != 0)) {
        err(EXIT_FAILURE, "cannot write %s", path);
    }

    close_output(file, path);

    if (partial != NULL && rename(partial, path) != 0) {
        err(EXIT_FAILURE, "%s", path);
    }
}


/* False if the paste has gone since its page was made. */

static bool
fetch_content(json_t **cells)
{
    request_t request = { "GET", .repeatable = true };
    json_t   *answer, *encoded;

    request.path =
        format("v1/admin/export/%s?created_at=%s",
               client_escape(paste_json_bytes(cells[PASTE_CELL_SLUG])),
               client_escape(paste_json_bytes(cells[PASTE_CELL_CREATED_AT])));

    if (client_send(&request) == 404) {
        return false;
    }

    answer = client_json();
    encoded = json_object_get(answer, "content_base64");

    cells[PASTE_CELL_CONTENT] = encoded
                                    ? json_incref(encoded)
                                    : base64(paste_arg_str(answer, "content"));
    json_decref(answer);

    return true;
}


static void
write_cell(FILE *out, json_t *value, char after)
{
    char *text = NULL;

    if (value != NULL && !json_is_null(value) && !json_is_string(value)) {
        text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    }

    sheet_write(out, text ? paste_cstr(text) : paste_json_bytes(value), after);
    free(text);
}


#define after(cell) ((cell) + 1 < PASTE_SENT_CELLS ? ',' : '\n')


static bool
write_row(FILE *out, const paste_cell_t *columns, size_t width, json_t *row)
{
    json_t *cells[PASTE_SENT_CELLS] = { 0 };
    bool    large;
    size_t  i;

    for (i = 0; i < width; i++) {
        cells[columns[i]] = json_array_get(row, i);
    }

    large =
        paste_str_is(paste_json_bytes(cells[PASTE_CELL_KIND]), "paste")
        && !paste_str_is(paste_json_bytes(cells[PASTE_CELL_STATE]), "deleted")
        && !json_is_string(cells[PASTE_CELL_CONTENT]);

    if (large && !fetch_content(cells)) {
        return false;
    }

    for (i = 0; i < PASTE_SENT_CELLS; i++) {
        write_cell(out, cells[i], after(i));
    }

    if (large) {
        json_decref(cells[PASTE_CELL_CONTENT]);
    }

    return true;
}


/* Gives how many rows it wrote. */

static size_t
write_page(FILE *out, json_t *page)
{
    paste_cell_t columns[PASTE_SENT_CELLS] = { 0 }, cell;
    json_t      *names = json_object_get(page, "columns"), *value;
    size_t       i, written = 0;

    if (json_array_size(names) == 0) {
        fail("%s", client_complaint());
    }

    json_array_foreach(names, i, value)
    {
        cell = paste_cell_named(paste_json_bytes(value));

        if (cell == PASTE_CELLS || i == PASTE_SENT_CELLS) {
            fail("the server has columns that this pastectl is too old for");
        }

        columns[i] = cell;
    }

    json_array_foreach(json_object_get(page, "rows"), i, value)
    {
        written += write_row(out, columns, json_array_size(names), value);
    }

    return written;
}


static int
export_all(invocation_t *call)
{
    const char *path = call->count ? call->operands[0] : "-";
    FILE       *out = begin_file(path);
    request_t   request = { "GET", "v1/admin/export", call->options,
                            .repeatable = true };
    json_t     *page;
    size_t      i, rows = 0;

    do {
        client_send(&request);
        page = client_json();

        for (i = 0; !option_text(call, "cursor") && i < PASTE_SENT_CELLS; i++) {
            sheet_write(out, paste_cstr(paste_headings[i].name), after(i));
        }

        rows += write_page(out, page);

        json_object_set(call->options, "cursor", json_object_get(page, "next"));
        json_decref(page);
        scratch_clear();

        progress_show(rows, -1);

    } while (option_text(call, "cursor") != NULL && !ferror(out));

    progress_end();
    end_file(out, path);

    return EXIT_SUCCESS;
}


const command_t export_commands[] = {
    { "export", "[FILE]", 0, 1, "Write links, pastes and accounts as CSV", NULL,
      export_all },
    { 0 },
};
