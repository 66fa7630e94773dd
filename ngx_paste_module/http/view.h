/*
 * Answering with one of the templates in web/pages/.
 */

#ifndef NGX_PASTE_VIEW_H
#define NGX_PASTE_VIEW_H


#include "http/request.h"


/* All the names that templates may use. */

/* clang-format off */
#define NGX_PASTE_VIEW(X)                                                      \
    /* Set for every page. */                                                  \
    X(root)     /* the mount, relative to the page; ends in a slash */         \
    X(version)  /* of the assets */                                            \
    X(ui) X(social) X(signup) X(operator_login) X(fixed_base) X(needs_key)     \
    /* Set unless the page is the same for every viewer. */                    \
    X(personal) X(known) X(account) X(admin)                                   \
    /* The server. */                                                          \
    X(base) X(may_create) X(max_size) X(link_life) X(paste_life) X(max_life)   \
    /* An item, or the form for one. */                                        \
    X(id) X(url) X(kind) X(title) X(filename) X(language) X(target) X(rules)   \
    X(content) X(markdown) X(media) X(size) X(partial) X(expires_at)           \
    X(expires_in) X(slug) X(visibility) X(burn) X(password) X(encrypted)       \
    X(owner) X(utf8)                                                           \
    /* A failure. */                                                           \
    X(status) X(reason) X(error)
/* clang-format on */


#define NGX_PASTE_VIEW_MEMBER(name) ngx_str_t name;
#define NGX_PASTE_VIEW_COUNT(name)  +1

typedef union {
    struct {
        NGX_PASTE_VIEW(NGX_PASTE_VIEW_MEMBER)
    };

    ngx_str_t values[NGX_PASTE_VIEW(NGX_PASTE_VIEW_COUNT)];
} ngx_paste_view_t;


/* For the init_module hook: parses the templates. */
ngx_int_t ngx_paste_views_init(ngx_cycle_t *cycle);

/* With what every page has; NULL when memory runs out. */
ngx_paste_view_t *ngx_paste_view(ngx_paste_request_t *pr);

/* Adds what pr->lookup.item says of itself, short of its content or target. */
ngx_int_t ngx_paste_view_item(ngx_paste_request_t *pr, ngx_paste_view_t *view);

/* Adds pr->task.error. */
ngx_int_t ngx_paste_view_error(ngx_paste_request_t *pr, ngx_paste_view_t *view);

/* page is "paste.html", and so on. */
ngx_int_t ngx_paste_send_view(ngx_paste_request_t *pr, ngx_uint_t status,
                              const char *page, ngx_paste_view_t *view);

/*
 * A route's handler for a page that its script fills in: "-/NAME" and
 * "-/NAME/{any}" show NAME.html, with the parameter as its id.
 */
ngx_int_t ngx_paste_view_handler(ngx_paste_request_t *pr);


/* A value for a section.  The other has no data when memory runs out. */
#define ngx_paste_view_flag(holds) paste_bytes("1", (holds) ? 1 : 0)

ngx_str_t ngx_paste_view_number(ngx_paste_request_t *pr, int64_t number);


#endif
