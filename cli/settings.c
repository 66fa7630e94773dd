/*
 * Settings and receipts: see settings.h.  Each receipt is a file of its own, so
 * that any number of pastectl can run at once.
 */

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/id.h"
#include "settings.h"


settings_t settings;


static const char *
variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}


static const char *
home_path(const char *xdg, const char *standard, const char *name)
{
    const char *base = variable(xdg), *home = variable("HOME");

    return base
               ? format("%s/pastectl/%s", base, name)
               : format("%s/%s/pastectl/%s", home ? home : ".", standard, name);
}


static void
read_config(FILE *file, const char *path, const char **url, const char **key)
{
    char       *line = NULL;
    size_t      size = 0, number;
    paste_str_t rest, name;

    for (number = 1; getline(&line, &size, file) != -1; number++) {
        rest = paste_str_trim(paste_cstr(line));

        if (rest.len == 0 || rest.data[0] == '#') {
            continue;
        }

        name = paste_str_trim(paste_str_split(&rest, '='));
        rest = scratch_copy(paste_str_trim(rest));

        if (paste_str_is(name, "url")) {
            *url = (char *) rest.data;

        } else if (paste_str_is(name, "key")) {
            *key = (char *) rest.data;

        } else {
            misuse("%s:%zu: must be \"url = ...\" or \"key = ...\"", path,
                   number);
        }
    }

    free(line);
    fclose(file);
}


static const char *
with_slash(const char *url)
{
    return *url && url[strlen(url) - 1] == '/' ? url : format("%s/", url);
}


void
settings_load(const char *url, const char *path)
{
    const char *key = variable("PASTE_KEY"), *own_url = NULL, *own_key = NULL;
    bool        named = path != NULL;
    FILE       *file;

    path = named ? path : home_path("XDG_CONFIG_HOME", ".config", "config");
    file = fopen(path, "r");

    if (file != NULL) {
        read_config(file, path, &own_url, &own_key);

    } else if (named || (errno != ENOENT && errno != ENOTDIR)) {
        err(EXIT_FAILURE, "%s", path);
    }

    url = url ? url : variable("PASTE_URL");
    url = url ? url : own_url;

    if (url == NULL) {
        misuse("no server: set PASTE_URL, or \"url\" in %s", path);
    }

    if (strncasecmp(url, "http://", 7) != 0
        && strncasecmp(url, "https://", 8) != 0) {
        misuse("the server's URL must start with http:// or https://");
    }

    url = with_slash(url);

    /* The file's key goes to no server but the file's. */

    if (key == NULL && (!own_url || strcmp(with_slash(own_url), url) == 0)) {
        key = own_key;
    }

    settings.url = strdup(url);
    settings.key = key ? strdup(key) : NULL;
}


static const char *
receipt_path(paste_str_t id)
{
    unsigned char hash[PASTE_HASH_LEN], name[PASTE_ID_MAX + 1] = "";

    paste_token_hash(paste_cstr(format("%s%.*s", settings.url, printed(id))),
                     hash);
    paste_base62(name, PASTE_ID_MAX, hash);

    return home_path("XDG_STATE_HOME", ".local/state", (char *) name);
}


void
receipt_save(json_t *created)
{
    const char *path = receipt_path(paste_arg_str(created, "id")), *slash;
    int         fd;

    if (json_object_get(created, "delete_token") == NULL) {
        return;
    }

    for (slash = path; (slash = strchr(slash + 1, '/')) != NULL; /* void */) {
        (void) mkdir(format("%.*s", (int) (slash - path), path), 0700);
    }

    fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

    if (fd == -1 || json_dumpfd(created, fd, JSON_COMPACT) != 0) {
        warn("cannot keep the delete token, %s, in %s",
             paste_arg_str(created, "delete_token").data, path);
    }

    if (fd != -1) {
        close(fd);
    }
}


json_t *
receipt_load(paste_str_t id)
{
    return json_load_file(receipt_path(id), 0, NULL);
}


void
receipt_forget(paste_str_t id)
{
    (void) unlink(receipt_path(id));
}
