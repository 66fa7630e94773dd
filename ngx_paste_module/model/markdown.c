/*
 * md4c parses, and this writes the tags.  md4c's own renderer would pass any
 * address through, and cannot be stopped when a few bytes of references or
 * table cells expand without end.
 *
 * md4c 0.4.8 looks past the end of a text that stops in mid-line, and can close
 * spans that it has not opened.  So it gets a padded copy, and the open
 * elements are kept here.
 */

#include <md4c.h>
#include <stdio.h>

#include "model/html.h"
#include "model/markdown.h"


#define GROWTH    16
#define SPARE     4096
#define MAX_DEPTH 64 /* of elements */
#define PADDING   "\n\0\0\0\0\0\0\0"


typedef struct {
    unsigned char *p;
    unsigned char *end;
    const char    *open[MAX_DEPTH];
    unsigned       depth;
    unsigned       link_depth; /* of the open link, or 0: links do not nest */
    bool           failed;
} writer_t;


static const char *const block_tags[] = {
    [MD_BLOCK_DOC] = "article", [MD_BLOCK_QUOTE] = "blockquote",
    [MD_BLOCK_UL] = "ul",       [MD_BLOCK_OL] = "ol",
    [MD_BLOCK_LI] = "li",       [MD_BLOCK_HR] = "hr",
    [MD_BLOCK_CODE] = "pre",    [MD_BLOCK_HTML] = "p",
    [MD_BLOCK_P] = "p",         [MD_BLOCK_TABLE] = "table",
    [MD_BLOCK_THEAD] = "thead", [MD_BLOCK_TBODY] = "tbody",
    [MD_BLOCK_TR] = "tr",       [MD_BLOCK_TH] = "th",
    [MD_BLOCK_TD] = "td",
};

static const char *const heading_tags[] = {
    "h1", "h2", "h3", "h4", "h5", "h6"
};

static const char *const alignments[] = {
    [MD_ALIGN_DEFAULT] = "",
    [MD_ALIGN_LEFT] = "",
    [MD_ALIGN_CENTER] = " class=\"center\"",
    [MD_ALIGN_RIGHT] = " class=\"right\"",
};


static bool
has_room(writer_t *w, size_t size)
{
    w->failed |= size > (size_t) (w->end - w->p);

    return !w->failed;
}


static void
put_bytes(writer_t *w, paste_str_t s)
{
    if (has_room(w, s.len)) {
        w->p = paste_append(w->p, s);
    }
}


static void
put(writer_t *w, const char *markup)
{
    put_bytes(w, paste_cstr(markup));
}


/* An entity is "&", letters, digits or "#", and ";": the browser decodes it. */
static void
put_text(writer_t *w, MD_TEXTTYPE type, paste_str_t text)
{
    if (type == MD_TEXT_ENTITY) {
        put_bytes(w, text);

    } else if (has_room(w, text.len * PASTE_HTML_GROWTH)) {
        w->p = paste_html_escape(w->p, text);
    }
}


static void
put_attribute(writer_t *w, const char *opening, const MD_ATTRIBUTE *value)
{
    size_t           i;
    const MD_OFFSET *offsets = value->substr_offsets;

    if (value->size == 0) {
        return;
    }

    put(w, opening);

    for (i = 0; offsets[i] < value->size; i++) {
        put_text(
            w, value->substr_types[i],
            paste_bytes(value->text + offsets[i], offsets[i + 1] - offsets[i]));
    }

    put(w, "\"");
}


/* These two leave the tag open for attributes. */

static void
enter(writer_t *w, const char *tag)
{
    if (w->depth == MAX_DEPTH) {
        w->failed = true;
        return;
    }

    w->open[w->depth++] = tag;

    put(w, "<");
    put(w, tag);
}


static void
enter_link(writer_t *w, const MD_ATTRIBUTE *address, const MD_ATTRIBUTE *title)
{
    paste_str_t rest, scheme;

    rest = paste_bytes(address->text, address->size);
    scheme = paste_str_split(&rest, ':');

    if (w->link_depth || rest.len == 0
        || !(paste_str_is(scheme, "http") || paste_str_is(scheme, "https")
             || paste_str_is(scheme, "mailto")))
    {
        enter(w, "span");
        return;
    }

    enter(w, "a");
    put(w, " rel=\"nofollow noreferrer ugc\"");
    put_attribute(w, " href=\"", address);
    put_attribute(w, " title=\"", title);

    w->link_depth = w->depth;
}


static int
leave(writer_t *w)
{
    if (w->depth == 0) {
        w->failed = true;
        return -1;
    }

    if (w->depth == w->link_depth) {
        w->link_depth = 0;
    }

    if (w->open[--w->depth] != block_tags[MD_BLOCK_HR]) {
        put(w, "</");
        put(w, w->open[w->depth]);
        put(w, ">");
    }

    return -w->failed;
}


static int
enter_block(MD_BLOCKTYPE type, void *detail, void *data)
{
    char                        start[sizeof(" start=\"4294967295\"")];
    writer_t                   *w = data;
    const MD_BLOCK_H_DETAIL    *heading = detail;
    const MD_BLOCK_OL_DETAIL   *list = detail;
    const MD_BLOCK_LI_DETAIL   *item = detail;
    const MD_BLOCK_TD_DETAIL   *cell = detail;
    const MD_BLOCK_CODE_DETAIL *code = detail;

    enter(w, type == MD_BLOCK_H ? heading_tags[heading->level - 1]
                                : block_tags[type]);

    if (type == MD_BLOCK_OL && list->start != 1) {
        snprintf(start, sizeof(start), " start=\"%u\"", list->start);
        put(w, start);

    } else if (type == MD_BLOCK_LI && item->is_task) {
        put(w, " class=\"task\"><input type=\"checkbox\" disabled");
        put(w, item->task_mark == ' ' ? "" : " checked");

    } else if (type == MD_BLOCK_TH || type == MD_BLOCK_TD) {
        put(w, alignments[cell->align]);

    } else if (type == MD_BLOCK_CODE) {
        put_attribute(w, " data-language=\"", &code->lang);
    }

    /* A browser drops the line break that follows <pre>. */
    put(w, type == MD_BLOCK_CODE ? ">\n" : ">");

    return -w->failed;
}


static int
leave_block(MD_BLOCKTYPE type, void *detail, void *data)
{
    return leave(data);
}


static const char *
span_tag(MD_SPANTYPE type)
{
    switch (type) {
    case MD_SPAN_EM:
        return "em";
    case MD_SPAN_STRONG:
        return "strong";
    case MD_SPAN_CODE:
        return "code";
    case MD_SPAN_DEL:
        return "del";
    default:
        return "span";
    }
}


static int
enter_span(MD_SPANTYPE type, void *detail, void *data)
{
    writer_t                 *w = data;
    const MD_SPAN_A_DETAIL   *link = detail;
    const MD_SPAN_IMG_DETAIL *image = detail;

    if (type == MD_SPAN_A) {
        enter_link(w, &link->href, &link->title);

    } else if (type == MD_SPAN_IMG) {
        enter_link(w, &image->src, &image->title);
        put(w, " class=\"image\"");

    } else {
        enter(w, span_tag(type));
    }

    put(w, ">");

    return -w->failed;
}


static int
leave_span(MD_SPANTYPE type, void *detail, void *data)
{
    return leave(data);
}


static int
on_text(MD_TEXTTYPE type, const MD_CHAR *text, MD_SIZE size, void *data)
{
    writer_t *w = data;

    if (type == MD_TEXT_BR) {
        put(w, "<br>");
    }

    put_text(w, type, paste_bytes(text, size));

    return -w->failed;
}


bool
paste_markdown(const paste_pool_t *pool, paste_str_t text, paste_str_t *html)
{
    static const MD_PARSER parser = {
        .flags = MD_DIALECT_GITHUB | MD_FLAG_NOHTML,
        .enter_block = enter_block,
        .leave_block = leave_block,
        .enter_span = enter_span,
        .leave_span = leave_span,
        .text = on_text,
    };

    size_t         size = text.len * GROWTH + SPARE;
    writer_t       w;
    unsigned char *buf, *copy;

    buf = paste_alloc(pool, size);
    copy = paste_alloc(pool, text.len + sizeof(PADDING));

    if (buf == NULL || copy == NULL) {
        return false;
    }

    paste_append(paste_append(copy, text), paste_str(PADDING));

    w = (writer_t){ .p = buf, .end = buf + size };

    if (md_parse((const char *) copy, text.len + 1, &parser, &w) != 0
        || w.failed || w.depth)
    {
        return false;
    }

    *html = paste_bytes(buf, w.p - buf);

    return true;
}
