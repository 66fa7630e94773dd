/*
 * Layouts: see layout.h.  Our own export is passed on cell for cell.  Of
 * another shortener's file, the columns that have a known name are used.
 */

#include "layout.h"
#include "model/clock.h"
#include "model/record.h"
#include "spelling.h"


#define MAX_PREAMBLE 100 /* lines above the header */
#define MAX_QUOTED   40  /* bytes of a cell in a complaint */

#define ABSENT SHEET_MAX_CELLS


typedef enum {
    SLUG,
    TARGET,
    TITLE,
    TAGS,
    CREATED,
    EXPIRES,
    VISITS,

    /* The rest have no cell of their own. */
    LINK,
    CUSTOM_LINK,
    DOMAIN,
    STATUS,
    ROLES
} role_t;


/* Of two columns for one role, the one that is named first here wins. */
static const struct {
    const char  *names;
    paste_cell_t cell;
} roles[ROLES] = {
    [SLUG] = { "keyword shortcode slug key", PASTE_CELL_SLUG },
    [TARGET] = { "longurl destinationurl originalurl destination target url",
                 PASTE_CELL_TARGET },
    [TITLE] = { "title", PASTE_CELL_TITLE },
    [TAGS] = { "tags", PASTE_CELL_TAGS },
    [CREATED] = { "createdat datecreated created creationdate timestamp date",
                  PASTE_CELL_CREATED_AT },
    [EXPIRES] = { "expiresat validuntil", PASTE_CELL_EXPIRES_AT },
    [VISITS] = { "totalclicks clicks visits totalengagements engagements",
                 PASTE_CELL_VISITS },
    [LINK] = { "shorturl shortlink bitlink link" },
    [CUSTOM_LINK] = { "customlink customlinks custombitlink custombitlinks" },
    [DOMAIN] = { "domain" },
    [STATUS] = { "status" },
};


static struct {
    row_t       header;
    paste_str_t names[SHEET_MAX_CELLS]; /* the header's cells */
    size_t      notes;
    bool        ours;
    const char *domain;

    size_t places[ROLES];
    size_t needed; /* cells that a row must have */

    /* What is sent: these cells, from these columns. */
    paste_cell_t cells[PASTE_SENT_CELLS];
    size_t       sources[PASTE_SENT_CELLS];
    size_t       width;
} layout;


/* In lower case, and without spaces, underscores and the like. */

static paste_str_t
plain(paste_str_t name)
{
    size_t i, len = 0;

    name = scratch_copy(name);

    for (i = 0; i < name.len; i++) {
        if (paste_is_alnum_or(name.data[i], "")) {
            name.data[len++] = paste_lower(name.data[i]);
        }
    }

    return paste_bytes(name.data, len);
}


static size_t
place_of(const row_t *header, const char *names)
{
    paste_str_t rest = paste_cstr(names), name;
    size_t      i;

    while (rest.len) {
        name = plain(paste_str_split(&rest, ' '));

        for (i = 0; i < header->count; i++) {
            if (paste_str_equal(plain(header->cells[i]), name)) {
                return i;
            }
        }
    }

    return ABSENT;
}


static bool
is_header(const row_t *row)
{
    role_t role;

    for (role = 0; role < ROLES; role++) {
        layout.places[role] = place_of(row, roles[role].names);
    }

    return layout.places[TARGET] != ABSENT
           && (layout.places[SLUG] != ABSENT || layout.places[LINK] != ABSENT
               || layout.places[CUSTOM_LINK] != ABSENT);
}


static void
find_header(const char *path, row_t *header)
{
    const char *separator;
    int         lines;

    for (lines = 0; lines < MAX_PREAMBLE; lines++) {
        for (separator = ",;\t|"; *separator != '\0'; separator++) {
            if (sheet_peek(header, *separator) && is_header(header)) {
                sheet_skip();
                return;
            }
        }

        sheet_skip();
        scratch_clear();
    }

    fail("%s: no header names both the short link (such as keyword, shortCode "
         "or Link) and its target (such as url, longUrl or Destination URL); "
         "give --columns if there is no header, or --encoding if the file is "
         "not UTF-8",
         path);
}


static void
name_columns(const char *names, row_t *header)
{
    paste_str_t rest = paste_cstr(names);
    const char *separator = "|\t;,";
    row_t       first;

    *header = (row_t){ .cells = layout.names };

    while (rest.len && header->count < SHEET_MAX_CELLS) {
        header->cells[header->count++] = paste_str_split(&rest, ',');
    }

    if (!is_header(header)) {
        misuse("--columns: must name a slug and a target, as in keyword,url");
    }

    while (sheet_peek(&first, *separator) && first.count != header->count
           && separator[1] != '\0')
    {
        separator++;
    }
}


static void
send_column(const char *path, paste_cell_t cell, size_t source)
{
    size_t i;

    for (i = source + 1; i < layout.header.count; i++) {
        if (paste_str_equal(plain(layout.names[i]),
                            plain(layout.names[source]))) {
            fail("%s: has two columns called \"%s\"", path,
                 layout.names[i].data);
        }
    }

    layout.cells[layout.width] = cell;
    layout.sources[layout.width++] = source;
}


/* A column that we do not know may be a guard, so it is not left out. */

static void
use_all_columns(const char *path)
{
    paste_cell_t cell;
    size_t       source, i, named = 0;

    for (cell = 0; cell < PASTE_SENT_CELLS; cell++) {
        source = place_of(&layout.header, paste_headings[cell].name);

        if (source != ABSENT) {
            send_column(path, cell, source);
        }
    }

    for (source = layout.notes; source < layout.header.count; source++) {
        for (i = 0; i < layout.width && layout.sources[i] != source; i++) {
            /* void */
        }

        if (layout.names[source].len == 0) {
            continue;
        }

        if (i == layout.width) {
            fail("%s: \"%s\" is not a column of an export by this version",
                 path, layout.names[source].data);
        }

        named = source + 1;
    }

    layout.needed = named;
    sheet_allow_pastes();
}


static void
use_known_columns(const char *path)
{
    role_t role;
    size_t place;

    for (role = 0; role < ROLES; role++) {
        place = layout.places[role];

        if (role == SLUG || (role < LINK && place != ABSENT)) {
            send_column(path, roles[role].cell, place);
        }

        if (place != ABSENT && place >= layout.needed) {
            layout.needed = place + 1;
        }
    }
}


void
layout_find(const char *path, const char *names, const char *domain)
{
    row_t *header = &layout.header;
    size_t i;

    if (names != NULL) {
        name_columns(names, header);

    } else {
        find_header(path, header);
    }

    for (i = 0; i < header->count; i++) {
        layout.names[i] = paste_cstr(
            strndup((char *) header->cells[i].data, header->cells[i].len));
    }

    header->cells = layout.names;

    if (place_of(header, "line") == 0 && place_of(header, "cause") == 1) {
        layout.notes = 2;
    }

    layout.ours = place_of(header, "kind") != ABSENT
                  && place_of(header, "slug") != ABSENT
                  && place_of(header, "target") != ABSENT;
    layout.domain = domain;

    if (domain != NULL && layout.places[LINK] == ABSENT
        && layout.places[DOMAIN] == ABSENT)
    {
        misuse("--domain: no column of %s has the short link's domain", path);
    }

    if (layout.ours) {
        use_all_columns(path);

    } else {
        use_known_columns(path);
    }
}


json_t *
layout_columns(void)
{
    json_t *columns = json_array();
    size_t  i;

    for (i = 0; i < layout.width; i++) {
        json_array_append_new(
            columns, json_string(paste_headings[layout.cells[i]].name));
    }

    return columns;
}


const row_t *
layout_header(void)
{
    return &layout.header;
}


size_t
layout_notes(void)
{
    return layout.notes;
}


/* Trimmed, and empty where a database has written that there is no value. */

static paste_str_t
value_at(const row_t *row, size_t place)
{
    paste_str_t cell = paste_str("");

    if (place < row->count) {
        cell = paste_str_trim(row->cells[place]);
    }

    if (place != layout.places[SLUG]
        && (paste_str_equal(cell, paste_str("NULL"))
            || paste_str_equal(cell, paste_str("\\N"))))
    {
        cell.len = 0;
    }

    return cell;
}


/* Titles were taken from web pages, and a bad one should not cost its link. */

static json_t *
title_from(paste_str_t text)
{
    size_t i, len = 0;

    text = scratch_copy(text);

    for (i = 0; i < text.len; i++) {
        if ((text.data[i] >= ' ' && text.data[i] != 0x7f)
            || text.data[i] == '\t') {
            text.data[len++] = text.data[i];

        } else if (len && text.data[len - 1] != ' ') {
            text.data[len++] = ' ';
        }
    }

    if (len > PASTE_TEXT_MAX) {
        for (len = PASTE_TEXT_MAX; (text.data[len] & 0xc0) == 0x80; len--) {
            /* void */
        }
    }

    return paste_json_string(paste_bytes(text.data, len));
}


/* Shlink joins tags with "|", and lets them hold commas; the others use those.
 */

static json_t *
tags_from(paste_str_t text)
{
    json_t *tags = json_array();
    size_t  slug = layout.places[SLUG];
    bool    bars = memchr(text.data, '|', text.len) != NULL
                || (slug != ABSENT
                    && paste_str_is(plain(layout.names[slug]), "shortcode"));

    while (text.len) {
        json_array_append_new(
            tags, paste_json_string(paste_str_split(&text, bars ? '|' : ',')));
    }

    return tags;
}


static const char *
read_cell(paste_cell_t cell, paste_str_t text, json_t **value)
{
    unsigned char buf[PASTE_TIME_LEN];
    const char   *problem = NULL;
    int64_t       number = 0;

    if (cell == PASTE_CELL_CREATED_AT || cell == PASTE_CELL_EXPIRES_AT
        || cell == PASTE_CELL_STARTS_AT)
    {
        problem = spelling_date((char *) scratch_copy(text).data, &number);
        *value = number ? paste_json_string(paste_time_format(buf, number))
                        : json_null();

    } else if (cell == PASTE_CELL_VISITS || cell == PASTE_CELL_MAX_VISITS
               || cell == PASTE_CELL_USES || cell == PASTE_CELL_REDIRECT)
    {
        problem = spelling_count((char *) scratch_copy(text).data, &number);
        *value = json_integer(number);

    } else if (!layout.ours && cell == PASTE_CELL_TITLE) {
        *value = title_from(text);

    } else if (!layout.ours && cell == PASTE_CELL_TAGS) {
        *value = tags_from(text);

    } else if (paste_headings[cell].shape == PASTE_SHAPE_JSON) {
        *value = json_loadb((char *) text.data, text.len,
                            JSON_REJECT_DUPLICATES, NULL);
        problem = *value ? NULL : "is not JSON";

    } else {
        *value = paste_json_string(text);
    }

    return problem;
}


static const char *
read_cells(const row_t *row, json_t *cells)
{
    paste_str_t text;
    const char *problem;
    json_t     *value;
    size_t      i, source;

    for (i = 0; i < layout.width; i++) {
        source = layout.sources[i];
        text = layout.ours ? row->cells[source] : value_at(row, source);
        value = json_null();

        if (!paste_str_is_text(text)) {
            return format("%s: is not UTF-8 text; if the file is from Windows, "
                          "give --encoding windows-1252",
                          layout.names[source].data);
        }

        problem = text.len ? read_cell(layout.cells[i], text, &value) : NULL;
        json_array_append_new(cells, value);

        if (problem != NULL) {
            return text.len > MAX_QUOTED
                       ? format("%s: %s", layout.names[source].data, problem)
                       : format("%s: \"%.*s\" %s", layout.names[source].data,
                                printed(text), problem);
        }
    }

    return NULL;
}


/* Takes the host off "https://bit.ly/abc" or "bit.ly/abc", leaving the path. */

static paste_str_t
take_host(paste_str_t *link)
{
    size_t scheme = paste_str_find(*link, paste_str("://"));

    if (scheme < link->len) {
        *link = paste_str_skip(*link, scheme + strlen("://"));

    } else if (paste_str_find(*link, paste_str("/")) == link->len) {
        return paste_str("");
    }

    return paste_str_split(link, '/');
}


static bool
is_wanted(paste_str_t host)
{
    return layout.domain == NULL || paste_str_is(host, layout.domain);
}


/* Adds a row for each short link in the cell.  The first has the visits. */

static const char *
add_links(paste_str_t links, json_t *cells, translation_t *out)
{
    paste_str_t link, slug;
    json_t     *copy;
    size_t      i;

    if (!paste_str_is_text(links)) {
        return "the short link is not UTF-8 text; give --encoding";
    }

    while (links.len) {
        for (i = 0; i < links.len && !paste_is_one_of(links.data[i], ",;|\n");
             i++) { /* void */
        }

        link = paste_str_trim(paste_bytes(links.data, i));
        links = paste_str_skip(links, i + (i < links.len));

        if (link.len == 0 || !is_wanted(take_host(&link))) {
            continue;
        }

        link.len -= link.len && link.data[link.len - 1] == '/';

        slug = scratch_copy(link);
        slug.len = paste_percent_decode(slug.data, link, false) - slug.data;
        slug = paste_str_is_text(slug) ? slug : link;

        if (out->count
            && paste_str_equal(
                slug, paste_json_bytes(json_array_get(out->rows[0], 0))))
        {
            continue;
        }

        if (out->count == LAYOUT_MAX_SLUGS) {
            return "has more than 16 short links";
        }

        copy = json_copy(cells);
        json_array_set_new(copy, 0, paste_json_string(slug));

        if (out->count && layout.places[VISITS] != ABSENT) {
            json_array_set_new(copy, layout.width - 1, json_null());
        }

        out->rows[out->count++] = copy;
    }

    return NULL;
}


static const char *
add_foreign(const row_t *row, json_t *cells, translation_t *out)
{
    paste_str_t link = value_at(row, layout.places[LINK]);
    paste_str_t custom = value_at(row, layout.places[CUSTOM_LINK]);
    paste_str_t host;
    const char *problem;

    if (layout.places[SLUG] != ABSENT || link.len + custom.len == 0) {
        host =
            link.len ? take_host(&link) : value_at(row, layout.places[DOMAIN]);

        if (is_wanted(host)) {
            out->rows[out->count++] = json_incref(cells);
        }

        return NULL;
    }

    problem = add_links(link, cells, out);

    return problem ? problem : add_links(custom, cells, out);
}


static const char *
check_width(const row_t *row)
{
    size_t count = row->count;

    while (count > layout.header.count && row->cells[count - 1].len == 0) {
        count--;
    }

    return count > layout.header.count || count < layout.needed
               ? format("has %zu cells where the header has %zu", count,
                        layout.header.count)
               : NULL;
}


/* As in files that have been joined. */

static bool
repeats_header(const row_t *row)
{
    size_t target = layout.places[TARGET];

    return paste_str_equal(row->cells[target], layout.names[target]);
}


const char *
layout_translate(row_t *row, translation_t *translation)
{
    const char *problem = row->fault ? row->fault : check_width(row);
    json_t     *cells;
    paste_str_t kind;
    size_t      i;

    translation->count = 0;
    translation->item = true;

    for (i = 0; (layout.ours || layout.notes) && i < row->count; i++) {
        sheet_unguard(&row->cells[i]);
    }

    if (problem != NULL || repeats_header(row)
        || paste_str_is(value_at(row, layout.places[STATUS]), "deleted"))
    {
        return problem;
    }

    cells = json_array();
    problem = read_cells(row, cells);

    if (problem == NULL && layout.ours) {
        kind = paste_json_bytes(json_array_get(cells, PASTE_CELL_KIND));

        translation->item =
            kind.len == 0 || paste_str_is_listed(kind, paste_str("link paste"));
        translation->rows[translation->count++] = json_incref(cells);

    } else if (problem == NULL) {
        problem = add_foreign(row, cells, translation);
    }

    json_decref(cells);

    return problem;
}
