/*
 * The lists of one's own links and pastes.
 */

#include "http/listings.h"

#include "http/rounds.h"


const paste_field_t ngx_paste_page_fields[] = {
    { "cursor", &paste_type_text, .max = 1024 },
    { "limit", &paste_type_integer, .min = 1, .max = 1000 },
    { 0 },
};

static const paste_field_t paste_filters[] = {
    { .include = ngx_paste_page_fields },
    { "q", &paste_type_text, .max = 256 },
    { "user", &paste_type_text, .max = 80 },
    { 0 },
};

static const paste_field_t link_filters[] = {
    { .include = paste_filters },
    { "tag", &paste_type_text, .max = 256 },
    { "target", &paste_type_target },
    { 0 },
};


const ngx_paste_route_t ngx_paste_listing_routes[] = {

    { NGX_HTTP_GET, "v1/links", NGX_PASTE_GROUP_API, NGX_PASTE_OWNER,
      .fields = link_filters, .handler = ngx_paste_rounds_handler,
      .sql = NGX_PASTE_CALL("list_links"),
      .summary = "List your links, newest first", .answer = "LinkPage" },

    { NGX_HTTP_GET, "v1/pastes", NGX_PASTE_GROUP_API, NGX_PASTE_OWNER,
      .fields = paste_filters, .handler = ngx_paste_rounds_handler,
      .sql = NGX_PASTE_CALL("list_pastes"),
      .summary = "List your pastes, newest first", .answer = "PastePage" },

    { 0 },
};
