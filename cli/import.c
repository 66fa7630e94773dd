/*
 * The import command.  Rows are sent in batches, and all that a batch needs is
 * in scratch, so memory does not grow with the file.
 */

#include "client.h"
#include "layout.h"
#include "model/record.h"
#include "progress.h"
#include "spelling.h"


/* Below the body limit that proxies tend to have. */
#define BATCH_BYTES (800 * 1024L)

/* These are stored one at a time, and in one transaction. */
#define BATCH_OTHERS 200


typedef struct {
    row_t       row;
    json_t     *cells; /* NULL if the row is not to be sent */
    const char *cause; /* of its rejection */
} entry_t;


static struct {
    invocation_t *call;

    entry_t entries[PASTE_RECORDS_MAX];
    size_t  count;
    size_t  bytes;
    size_t  others;

    const char *rejects_path;
    FILE       *rejects;
    char       *first_cause;
    size_t      last_rejected; /* its line */

    size_t rows;
    size_t imported;
    size_t existing;
    size_t left_out;
    size_t rejected;
} job;


static void
take_answer(entry_t **sent, size_t count)
{
    json_t *answer = client_json(), *rejection;
    size_t  i, row;

    if (!json_is_integer(json_object_get(answer, "imported"))) {
        fail("%s", client_complaint());
    }

    job.imported += paste_arg_int(answer, "imported");
    job.existing += paste_arg_int(answer, "existing");

    json_array_foreach(json_object_get(answer, "rejected"), i, rejection)
    {
        row = paste_arg_int(rejection, "row");

        if (row < count) {
            sent[row]->cause =
                format("%.*s", printed(paste_arg_str(rejection, "detail")));
        }
    }
}


/* What the server finds too large is sent in halves. */

static void
send_rows(entry_t **entries, size_t count)
{
    json_t   *rows = json_array();
    request_t request = { "POST", "v1/admin/import", .repeatable = true };
    size_t    i;

    for (i = 0; i < count; i++) {
        json_array_append(rows, entries[i]->cells);
    }

    request.fields =
        json_pack("{s:o, s:o, s:O*, s:O*}", "columns", layout_columns(), "rows",
                  rows, "user", json_object_get(job.call->options, "user"),
                  "dry_run", json_object_get(job.call->options, "dry_run"));

    if (client_send(&request) != 413 || count == 0) {
        take_answer(entries, count);

    } else if (count == 1) {
        entries[0]->cause = "is larger than the server takes: see its "
                            "paste_max_size";

    } else {
        send_rows(entries, count / 2);
        send_rows(entries + count / 2, count - count / 2);
    }
}


/* With the row's own cells after them, so that it can be mended and imported.
 */

static void
write_reject(const char *line, const char *cause, const row_t *row)
{
    size_t i = layout_notes();

    sheet_write(job.rejects, paste_cstr(line), ',');
    sheet_write(job.rejects, paste_cstr(cause), i < row->count ? ',' : '\n');

    for (/* void */; i < row->count; i++) {
        sheet_write(job.rejects, row->cells[i],
                    i + 1 < row->count ? ',' : '\n');
    }
}


static void
reject(const entry_t *entry)
{
    /* A row with several short links has an entry for each. */

    if (entry->row.line == job.last_rejected) {
        return;
    }

    job.last_rejected = entry->row.line;

    if (job.rejected++ == 0) {
        job.first_cause =
            strdup(format("line %zu: %s", entry->row.line, entry->cause));

        job.rejects = open_output(job.rejects_path);
        write_reject("line", "cause", layout_header());
    }

    write_reject(format("%zu", entry->row.line), entry->cause, &entry->row);
}


/* Even a file without rows is sent, so that a wrong key does not pass. */

static void
flush(void)
{
    static entry_t *sent[PASTE_RECORDS_MAX];
    size_t          i, count = 0;

    for (i = 0; i < job.count; i++) {
        if (job.entries[i].cells != NULL) {
            sent[count++] = &job.entries[i];
        }
    }

    send_rows(sent, count);

    for (i = 0; i < job.count; i++) {
        if (job.entries[i].cause != NULL) {
            reject(&job.entries[i]);
        }
    }

    job.count = job.bytes = job.others = 0;

    progress_show(job.rows, sheet_share());
}


static void
add(row_t *row)
{
    translation_t translation;
    const char   *problem = layout_translate(row, &translation);
    size_t        i;

    job.rows++;

    if (problem != NULL) {
        job.entries[job.count++] = (entry_t){ *row, NULL, problem };

    } else {
        /*
         * The server stores a batch's items first, so their owners go ahead.
         * The row then ends a batch of its own, which frees the memory of both.
         */

        if (translation.item && job.others) {
            flush();
            job.bytes = BATCH_BYTES;
        }

        for (i = 0; i < translation.count; i++) {
            job.entries[job.count++] = (entry_t){ *row, translation.rows[i] };
        }

        job.others += !translation.item;
        job.left_out += translation.count == 0;
    }

    job.bytes += row->bytes;
}


static void
keep_memory(void *memory)
{
}


static void
report(invocation_t *call)
{
    bool dry_run = paste_arg_flag(call->options, "dry_run");

    if (call->json) {
        show(call,
             json_pack("{s:I, s:I, s:I, s:I, s:b}", "imported",
                       (json_int_t) job.imported, "existing",
                       (json_int_t) job.existing, "left_out",
                       (json_int_t) job.left_out, "rejected",
                       (json_int_t) job.rejected, "dry_run", dry_run),
             "");

    } else {
        printf("%zu %s, %zu there already%s, %zu rejected\n", job.imported,
               dry_run ? "to import" : "imported", job.existing,
               job.left_out ? format(", %zu left out", job.left_out) : "",
               job.rejected);
    }

    if (job.rejected) {
        close_output(job.rejects, job.rejects_path);
        fflush(stdout);

        warnx("%s", job.first_cause);
        warnx("the rejected rows are in %s", job.rejects_path);
    }
}


static int
import_file(invocation_t *call)
{
    const char *path = call->operands[0];
    row_t       row;

    job.call = call;
    job.rejects_path = option_text(call, "rejects");

    if (job.rejects_path == NULL) {
        job.rejects_path = strdup(
            format("%s.rejects.csv", strcmp(path, "-") ? path : "import"));
    }

    spelling_set(option_text(call, "dates"), option_text(call, "timezone"));
    sheet_open(path, option_text(call, "encoding"));

    if (sheet_is(job.rejects_path)) {
        misuse("--rejects: is the file that is being imported");
    }

    layout_find(path, option_text(call, "columns"),
                option_text(call, "domain"));

    json_set_alloc_funcs(scratch_alloc, keep_memory);

    while (sheet_read(&row)) {
        add(&row);

        if (job.count > PASTE_RECORDS_MAX - LAYOUT_MAX_SLUGS
            || job.bytes > BATCH_BYTES || job.others == BATCH_OTHERS)
        {
            flush();
            scratch_clear();
        }
    }

    flush();
    progress_end();
    report(call);

    return job.rejected ? EXIT_REJECTED : EXIT_SUCCESS;
}


static const option_t options[] = {
    { "dry-run", "n", NULL, "check every row, and store nothing" },
    { "rejects", 0, "FILE", "for bad rows, in place of FILE.rejects.csv" },
    { "user", "u", "NAME", "the owner of rows that name none" },
    { "domain", 0, "HOST", "only the short links on this host" },
    { "dates", 0, "ORDER", "dmy or mdy: how to read 01/02/2024" },
    { "timezone", 0, "ZONE", "of times that name none, in place of UTC" },
    { "encoding", 0, "NAME", "such as windows-1252, in place of UTF-8" },
    { "columns", 0, "LIST", "their names, for a file without a header" },
    { 0 },
};


const command_t import_commands[] = {
    { "import", "FILE", 1, 1,
      "Read an export of ours, YOURLS, Shlink, Bitly or Dub", options,
      import_file },
    { 0 },
};
