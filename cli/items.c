/*
 * The commands for one's own links and pastes.
 */

#include <unistd.h>

#include "client.h"
#include "settings.h"


#define MAX_PASTE (1024 * 1024 * 1024L)
#define READ_SIZE (64 * 1024L)


/* Removes a flag that is ours rather than the server's, and gives it. */

static bool
take_flag(invocation_t *call, const char *name)
{
    return json_object_del(call->options, name) == 0;
}


static void
create(invocation_t *call, const char *path, json_t *fields, const char *shown)
{
    json_t *created = client_call("POST", path, fields);

    receipt_save(created);
    show(call, created, shown);
}


static json_t *
read_content(const char *path)
{
    FILE    *file = open_input(path);
    buffer_t content = { 0 };
    json_t  *text;

    if (isatty(fileno(file))) {
        warnx("reading the paste from the terminal; end it with Ctrl-D");
    }

    while (!feof(file)) {
        content.len +=
            fread(buffer_reserve(&content, READ_SIZE), 1, READ_SIZE, file);

        if (ferror(file)) {
            err(EXIT_FAILURE, "%s", path);
        }

        if (content.len > MAX_PASTE) {
            fail("%s: is larger than 1 GB", path);
        }
    }

    if (content.len == 0) {
        fail("%s: is empty", file == stdin ? "standard input" : path);
    }

    text = base64(buffer_str(&content));

    free(content.data);
    fclose(file);

    return text;
}


static int
paste(invocation_t *call)
{
    const char *path = call->count ? call->operands[0] : "-";
    paste_str_t name = paste_str_last(paste_cstr(path), '/');

    if (strcmp(path, "-") != 0 && option_text(call, "filename") == NULL
        && paste_str_is_utf8(name))
    {
        json_object_set_new(call->options, "filename", paste_json_string(name));
    }

    json_object_set_new(call->options, "content_base64", read_content(path));

    create(call, "v1/pastes", call->options,
           take_flag(call, "raw") ? "raw_url" : "url");

    return EXIT_SUCCESS;
}


static int
shorten(invocation_t *call)
{
    int i;

    for (i = 0; i < call->count; i++) {
        if (json_object_set_new(call->options, "target",
                                json_string(call->operands[i])))
        {
            misuse("the URL is not valid UTF-8");
        }

        create(call, "v1/links", call->options, "url");
    }

    return EXIT_SUCCESS;
}


static int
get(invocation_t *call)
{
    const char *id = client_escape(client_id(call->operands[0]));
    const char *password = option_text(call, "password");
    request_t   request = { "GET", format("v1/links/%s", id) };
    long        status;

    request.header = password ? format("X-Password: %s", password) : NULL;

    if (client_send(&request) != 404) {
        show(call, client_json(), "target");
        return EXIT_SUCCESS;
    }

    if (call->json) {
        request.path = format("v1/pastes/%s", id);
        client_send(&request);
        show(call, client_json(), "");

        return EXIT_SUCCESS;
    }

    request.method = paste_arg_flag(call->options, "burn") ? "POST" : "GET";
    request.path = format("raw/%s", id);
    request.sink = stdout;

    status = client_send(&request);

    if (status == 409) {
        fail("reading this paste deletes it; give --burn to do that");
    }

    if (status != 200) {
        fail("%s", client_complaint());
    }

    return EXIT_SUCCESS;
}


static int
list(invocation_t *call)
{
    int64_t most = paste_arg_int(call->options, "limit");
    bool    links = take_flag(call, "links");
    bool    pastes = take_flag(call, "pastes");

    most = most ? most : INT64_MAX;

    if (option_text(call, "search") != NULL) {
        json_object_set(call->options, "q",
                        json_object_get(call->options, "search"));
        json_object_del(call->options, "search");
    }

    if (!links && !pastes) {
        links = true;
        pastes = !option_text(call, "tag") && !option_text(call, "target");
    }

    if (links) {
        most -= show_list(call, "v1/links",
                          "id kind created_at visits target title", most);
    }

    if (pastes && most) {
        show_list(call, "v1/pastes", "id kind created_at size filename title",
                  most);
    }

    return EXIT_SUCCESS;
}


static bool
remove_item(const char *operand, const char *token)
{
    paste_str_t id = client_id(operand);
    json_t     *receipt = receipt_load(id);
    request_t   request = { "DELETE" };
    long        status;

    if (token == NULL) {
        token = (char *) paste_arg_str(receipt, "delete_token").data;
    }

    request.header = token ? format("X-Delete-Token: %s", token) : NULL;

    request.path = format("v1/links/%s", client_escape(id));
    status = client_send(&request);

    if (status == 404) {
        request.path = format("v1/pastes/%s", client_escape(id));
        status = client_send(&request);
    }

    json_decref(receipt);

    if (status != 204) {
        warnx("%s: %s", operand, client_complaint());
        return false;
    }

    receipt_forget(id);

    return true;
}


static int
remove_items(invocation_t *call)
{
    int i, status = EXIT_SUCCESS;

    for (i = 0; i < call->count; i++) {
        if (!remove_item(call->operands[i], option_text(call, "token"))) {
            status = EXIT_FAILURE;
        }
    }

    return status;
}


#define CREATE_OPTIONS                                                         \
    { "slug", "s", "SLUG", "an id of your choice" },                           \
        { "title", "t", "TEXT", "a title" },                                   \
        { "expires-in", "e", "TIME", "10m, 1h, 1d, 1w, 1mo, 1y or never" },    \
        { "expires-at", 0, "TIME", "such as 2030-01-31T12:00:00Z" },           \
        PASSWORD_OPTIONS("which visitors must give")


static const option_t paste_options[] = {
    CREATE_OPTIONS,
    { "filename", "f", "NAME", "in place of the file's own" },
    { "language", "l", "NAME", "for highlighting" },
    { "visibility", "v", "WHO", "unlisted, public, private or friends" },
    { "burn", "b", NULL, "delete it when it is first read" },
    { "raw", "r", NULL, "print the URL of the bytes, not of the page" },
    { 0 },
};

static const option_t shorten_options[] = {
    CREATE_OPTIONS,
    { "tags", 0, "LIST", "separated by commas" },
    { "starts-at", 0, "TIME", "until then the link is a 404" },
    { "max-visits", 0, "N", "and after so many", OPTION_NUMBER },
    { "redirect", 0, "CODE", "301, 302, 307 or 308", OPTION_NUMBER },
    { "forward-query", 0, NULL, "add the visitor's query to the target" },
    { "forward-path", 0, NULL, "add what follows the id to the target" },
    { "rules", 0, "JSON", "other targets for some visitors", OPTION_JSON },
    { "no-reuse", 0, NULL, "make a new link even if you have this one",
      OPTION_FALSE },
    { 0 },
};

static const option_t get_options[] = {
    PASSWORD_OPTIONS("the item's password"),
    { "burn", "b", NULL, "read a paste even if that deletes it" },
    { 0 },
};

static const option_t list_options[] = {
    { "links", 0, NULL, "only links" },
    { "pastes", 0, NULL, "only pastes" },
    { "search", "q", "TEXT", "in id, title, target or file name" },
    { "tag", 0, "TAG", "links with this tag" },
    { "target", 0, "URL", "links with exactly this target" },
    { "user", "u", "NAME", "of this account; for admins" },
    { "limit", "n", "N", "at most so many", OPTION_NUMBER },
    { 0 },
};

static const option_t remove_options[] = {
    { "token", 0, "TOKEN", "a delete token that pastectl has not kept" },
    { 0 },
};


const command_t item_commands[] = {
    { "paste", "[FILE]", 0, 1, "Paste a file or standard input", paste_options,
      paste },
    { "shorten", "URL...", 1, MANY, "Make short links", shorten_options,
      shorten },
    { "get", "ID", 1, 1, "Print a paste, or a link's target", get_options,
      get },
    { "ls", "", 0, 0, "List your links and pastes", list_options, list },
    { "rm", "ID...", 1, MANY, "Delete links and pastes", remove_options,
      remove_items },
    { 0 },
};
