/*
 * Requests: see client.h.  No redirect is followed, so the key goes to no
 * other server.
 */

#include <curl/curl.h>
#include <unistd.h>

#include "client.h"
#include "model/slug.h"
#include "model/target.h"
#include "settings.h"


/* In seconds. */
#define CONNECT_TIME 15L
#define SILENCE_TIME 300L
#define MAX_PAUSE    30

#define MAX_TRIES  6
#define MAX_ANSWER (1024 * 1024 * 1024L)
#define MAX_PAGE   1000


static CURL    *curl;
static long     status;
static buffer_t body;
static buffer_t answer;


void
client_open(const char *url, const char *config)
{
    settings_load(url, config);

    curl = curl_easy_init();
    if (curl == NULL) {
        fail("libcurl cannot start");
    }
}


static bool
is_plain(unsigned char c)
{
    return paste_is_alnum_or(c, "-_.~");
}


const char *
client_escape(paste_str_t segment)
{
    unsigned char *text = scratch_alloc(3 * segment.len + 1);

    *paste_percent_encode(text, segment, is_plain) = '\0';

    return (char *) text;
}


static const char *
with_query(const char *url, json_t *fields)
{
    const char *name;
    json_t     *value;
    char        separator = '?';

    json_object_foreach(fields, name, value)
    {
        url = format("%s%c%s=%s", url, separator, name,
                     json_is_string(value)
                         ? client_escape(paste_json_bytes(value))
                         : format("%lld", json_integer_value(value)));
        separator = '&';
    }

    return url;
}


static size_t
receive(char *data, size_t size, size_t len, void *sink)
{
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);

    if (sink != NULL && status / 100 == 2) {
        return fwrite(data, 1, len, sink);
    }

    if (answer.len + len > MAX_ANSWER) {
        return 0;
    }

    buffer_append(&answer, paste_bytes(data, len));

    return len;
}


static struct curl_slist *
add_header(struct curl_slist *headers, const char *header)
{
    if (strpbrk(header, "\r\n") != NULL) {
        misuse("a key or a password must be one line");
    }

    return curl_slist_append(headers, header);
}


static int
append_to_body(const char *text, size_t len, void *unused)
{
    buffer_append(&body, paste_bytes(text, len));

    return 0;
}


/* Gives the headers, for the caller to free. */

static struct curl_slist *
prepare(const request_t *request)
{
    struct curl_slist *headers = add_header(NULL, "Expect:");
    const char        *url = format("%s%s", settings.url, request->path);

    curl_easy_reset(curl);

    if (paste_str_is_listed(paste_cstr(request->method),
                            paste_str("GET DELETE"))) {
        url = with_query(url, request->fields);

    } else {
        body.len = 0;

        if (request->fields != NULL) {
            json_dump_callback(request->fields, append_to_body, NULL,
                               JSON_COMPACT);
            headers = add_header(headers, "Content-Type: application/json");
        }

        curl_easy_setopt(curl, CURLOPT_POSTFIELDS,
                         body.len ? (char *) body.data : "");
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                         (curl_off_t) body.len);
    }

    /* Authorization stays free for the operator's auth_basic. */

    if (settings.key != NULL) {
        headers = add_header(headers, format("X-Api-Key: %s", settings.key));
    }

    if (request->header != NULL) {
        headers = add_header(headers, request->header);
    }

    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "pastectl");
    curl_easy_setopt(curl, CURLOPT_NETRC, (long) CURL_NETRC_OPTIONAL);
    curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "gzip");
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIME);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, SILENCE_TIME);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, request->sink);

    if (getenv("CURL_CA_BUNDLE") != NULL) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, getenv("CURL_CA_BUNDLE"));
    }

    return headers;
}


/* A server that has never answered is more likely mistyped than restarting. */

static bool
may_pass(CURLcode code)
{
    return code == CURLE_OK ? status == 429 || (status >= 502 && status <= 504)
                            : status != 0;
}


long
client_send(const request_t *request)
{
    static char        problem[CURL_ERROR_SIZE];
    struct curl_slist *headers = prepare(request);
    curl_off_t         pause;
    CURLcode           code;
    int                tries;

    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, problem);

    for (tries = 1; /* void */; tries++) {
        answer.len = 0;
        code = curl_easy_perform(curl);

        if (code == CURLE_OK) {
            curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
        }

        if (!request->repeatable || tries == MAX_TRIES || !may_pass(code)) {
            break;
        }

        curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &pause);
        pause = pause > 1 << (tries - 1) ? pause : 1 << (tries - 1);
        pause = pause < MAX_PAUSE ? pause : MAX_PAUSE;

        warnx("%s; trying again in %d s",
              code == CURLE_OK ? client_complaint() : problem, (int) pause);
        sleep(pause);
    }

    curl_slist_free_all(headers);

    if (code != CURLE_OK) {
        fail("%s", *problem ? problem : curl_easy_strerror(code));
    }

    return status;
}


/* Without what a terminal would act on, or that would split a line. */

static const char *
harmless(paste_str_t s)
{
    unsigned char *p;

    s = scratch_copy(s);

    for (p = s.data; p < s.data + s.len; p++) {
        if (*p == 0xc2 && p[1] >= 0x80 && p[1] < 0xa0) {
            p[0] = p[1] = ' ';

        } else if (*p < ' ' || *p == 0x7f) {
            *p = ' ';
        }
    }

    return (char *) s.data;
}


const char *
client_complaint(void)
{
    json_t     *error = json_loadb((char *) answer.data, answer.len, 0, NULL);
    paste_str_t cause = paste_arg_str(error, "detail"),
                lines = buffer_str(&answer);
    const char *type = NULL, *text;

    curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);

    if (type != NULL && strncmp(type, "text/plain", 10) == 0) {
        cause = paste_str_split(&lines, '\n');
    }

    if (cause.len == 0) {
        cause = paste_str("the answer is not ngx_paste's: check that the URL "
                          "is its mount");
    }

    text = format(
        "%s (%ld)%s", harmless(cause), status,
        status == 401 && settings.key == NULL ? "; PASTE_KEY is not set" : "");
    json_decref(error);

    return text;
}


json_t *
client_json(void)
{
    json_t *value;

    if (status == 204) {
        return NULL;
    }

    value = status / 100 == 2 ? json_loadb((char *) answer.data, answer.len,
                                           JSON_ALLOW_NUL, NULL)
                              : NULL;
    if (value == NULL) {
        fail("%s", client_complaint());
    }

    return value;
}


json_t *
client_call(const char *method, const char *path, json_t *fields)
{
    client_send(&(request_t){ method, path, fields });

    return client_json();
}


paste_str_t
client_id(const char *operand)
{
    paste_str_t text = paste_cstr(operand), path = text, id, rest;
    json_t     *receipt;
    bool        ours;

    if (strstr(operand, "://") != NULL
        && !paste_target_is_under(&scratch, text, paste_cstr(settings.url),
                                  &path))
    {
        /* paste_base_url may be another name of this server. */

        path = paste_str_last(text, '/');
        receipt = receipt_load(path);
        ours = paste_str_equal(text, paste_arg_str(receipt, "url"))
               || paste_str_equal(text, paste_arg_str(receipt, "raw_url"));
        json_decref(receipt);

        if (!ours) {
            misuse("%s: is not on this server; if it is, give its id", operand);
        }
    }

    if (paste_str_starts(path, paste_str("raw/"))) {
        path = paste_str_skip(path, strlen("raw/"));
    }

    if (!paste_slug_split(&scratch, path, &id, &rest)
        || (rest.len && !paste_is_one_of(rest.data[0], "./+")))
    {
        misuse("%s: is neither an id nor an item's URL", operand);
    }

    return id;
}


/* A flag shows as its name. */

static void
show_member(json_t *object, paste_str_t name)
{
    json_t *value = json_object_getn(object, (char *) name.data, name.len);

    if (json_is_integer(value)) {
        printf("%lld", json_integer_value(value));

    } else if (json_is_string(value)) {
        fputs(harmless(paste_json_bytes(value)), stdout);

    } else {
        fputs(json_is_true(value) ? harmless(name) : "-", stdout);
    }
}


void
show(const invocation_t *call, json_t *object, const char *members)
{
    paste_str_t rest = paste_cstr(members);

    if (call->json && object != NULL) {
        json_dumpf(object, stdout, JSON_COMPACT);
        putchar('\n');
    }

    while (!call->json && rest.len) {
        show_member(object, paste_str_split(&rest, ' '));
        putchar(rest.len ? '\t' : '\n');
    }

    json_decref(object);
}


int64_t
show_list(const invocation_t *call, const char *path, const char *members,
          int64_t most)
{
    json_t *query = json_copy(call->options), *page, *item;
    int64_t shown = 0;
    size_t  i;

    do {
        json_object_set_new(
            query, "limit",
            json_integer(most - shown < MAX_PAGE ? most - shown : MAX_PAGE));

        page = client_call("GET", path, query);

        json_array_foreach(json_object_get(page, "items"), i, item)
        {
            show(call, json_incref(item), members);
            shown++;
        }

        json_object_set(query, "cursor", json_object_get(page, "next"));
        json_decref(page);
        scratch_clear();

    } while (shown < most && paste_arg_str(query, "cursor").len);

    json_decref(query);

    return shown;
}
