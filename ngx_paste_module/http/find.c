/*
 * From a path to an item that the viewer may see: see item.h.
 */

#include "http/item.h"
#include "http/who.h"
#include "model/slug.h"
#include "model/visitor.h"
#include "service/password.h"
#include "store/body.h"
#include "store/items.h"


static ngx_int_t  read_id(ngx_paste_request_t *pr, ngx_str_t id);
static ngx_int_t  try_lower_case(ngx_paste_request_t *pr);
static ngx_int_t  must_be_slug(ngx_paste_request_t *pr);
static ngx_int_t  found(ngx_paste_task_t *task, void *kind);
static ngx_flag_t takes_suffix(const paste_item_t *item, ngx_str_t suffix);
static ngx_int_t  check_viewer(ngx_paste_request_t *pr);
static ngx_int_t  check_takedown(ngx_paste_request_t *pr);
static ngx_int_t  check_intent(ngx_paste_request_t *pr);
static ngx_int_t  check_password(ngx_paste_request_t *pr);
static ngx_int_t  password_checked(ngx_paste_task_t *task, void *matches);
static ngx_int_t  check_uses(ngx_paste_request_t *pr);
static ngx_int_t  take_use(ngx_paste_request_t *pr);


#define guard(pr, from)                                                        \
    paste_guard(&(pr)->lookup.item, &(pr)->viewer, ngx_paste_now(), from)


ngx_int_t
ngx_paste_find(ngx_paste_request_t *pr, ngx_str_t path, int kind)
{
    ngx_str_t id;

    if (!paste_slug_split(&pr->task.memory, path, &id, &pr->suffix)) {
        return NGX_HTTP_NOT_FOUND;
    }

    /* A site's pages and files are not worth asking about. */

    if (pr->conf->fallthrough && pr->suffix.len
        && !paste_slug_is_punctuation(pr->suffix))
    {
        return NGX_HTTP_NOT_FOUND;
    }

    pr->lookup.store = pr->store;
    pr->lookup.remember_miss = pr->conf->fallthrough;

    ngx_paste_then(&pr->task, found, (void *) (intptr_t) kind);
    ngx_paste_finally(pr, try_lower_case);

    return read_id(pr, id);
}


static ngx_int_t
read_id(ngx_paste_request_t *pr, ngx_str_t id)
{
    pr->lookup.key = ngx_paste_key(pr, id);

    return pr->lookup.key.data ? ngx_paste_read(&pr->task, &pr->lookup)
                               : NGX_ERROR;
}


static ngx_int_t
try_lower_case(ngx_paste_request_t *pr)
{
    ngx_str_t lower;

    if (pr->task.rc != NGX_HTTP_NOT_FOUND
        || !paste_slug_lower(&pr->task.memory, paste_key_id(pr->lookup.key),
                             &lower))
    {
        return pr->task.rc;
    }

    pr->respelled = 1;

    ngx_paste_next(pr, must_be_slug);

    return read_id(pr, lower);
}


static ngx_int_t
must_be_slug(ngx_paste_request_t *pr)
{
    if (pr->lookup.item.custom) {
        return NGX_OK;
    }

    pr->lookup.item.kind = 0;

    return NGX_HTTP_NOT_FOUND;
}


static ngx_int_t
found(ngx_paste_task_t *task, void *kind)
{
    ngx_paste_request_t *pr = ngx_paste_request(task);
    const paste_item_t  *item = &pr->lookup.item;

    if ((kind != NULL && item->kind != (intptr_t) kind)
        || !takes_suffix(item, pr->suffix))
    {
        return NGX_HTTP_NOT_FOUND;
    }

    if (pr->conf->fallthrough) {

        /* Or anyone could claim the site's "/login". */

        if (item->kind != PASTE_LINK || (item->custom && !item->by_admin)) {
            return NGX_HTTP_NOT_FOUND;
        }

        (void) ngx_paste_deadline(task, 0);
    }

    if (!paste_item_is_personal(item)) {
        return check_viewer(pr);
    }

    ngx_paste_next(pr, check_viewer);

    return ngx_paste_identify(pr);
}


static ngx_flag_t
takes_suffix(const paste_item_t *item, ngx_str_t suffix)
{
    if (suffix.len == 0 || paste_slug_is_punctuation(suffix)) {
        return 1;
    }

    if (item->kind == PASTE_PASTE) {
        return suffix.data[0] == '.' && !memchr(suffix.data, '/', suffix.len);
    }

    return ngx_paste_is_preview(suffix)
           || (suffix.data[0] == '/' && item->forward_path);
}


ngx_flag_t
ngx_paste_is_preview(ngx_str_t suffix)
{
    return suffix.len && suffix.data[0] == '+'
           && (suffix.len == 1
               || paste_slug_is_punctuation(
                   paste_bytes(suffix.data + 1, suffix.len - 1)));
}


static ngx_int_t
check_viewer(ngx_paste_request_t *pr)
{
    switch (guard(pr, PASTE_GUARD_MISSING)) {

    case PASTE_GUARD_MISSING:
        return NGX_HTTP_NOT_FOUND;

    case PASTE_GUARD_FRIEND:
        ngx_paste_next(pr, check_takedown);
        return ngx_paste_items_befriend(&pr->task, pr->store, &pr->lookup.item,
                                        pr->viewer.account);

    default:
        return check_takedown(pr);
    }
}


static ngx_int_t
check_takedown(ngx_paste_request_t *pr)
{
    return guard(pr, PASTE_GUARD_TAKEN_DOWN) == PASTE_GUARD_TAKEN_DOWN ? 410
                                                                       : NGX_OK;
}


ngx_int_t
ngx_paste_open(ngx_paste_request_t *pr)
{
    ngx_int_t rc;

    if (guard(pr, PASTE_GUARD_PASSWORD) == PASTE_GUARD_NONE) {
        return NGX_OK;
    }

    rc = check_intent(pr);
    if (rc != NGX_OK) {
        return rc;
    }

    ngx_paste_next(pr, check_uses);

    return pr->lookup.item.password.len ? check_password(pr) : NGX_OK;
}


/* Chat previews and mail scanners fetch whatever they see. */

static ngx_int_t
check_intent(ngx_paste_request_t *pr)
{
    ngx_http_request_t *r = pr->r;
    const paste_item_t *item = &pr->lookup.item;
    ngx_str_t           url;

    if (item->max_uses == 0 || r->method == NGX_HTTP_POST) {
        return NGX_OK;
    }

    if (item->kind == PASTE_PASTE) {
        url = ngx_paste_url(pr, "raw/", paste_key_id(item->key));

        return ngx_paste_refuse(
            pr, NGX_HTTP_CONFLICT, NULL,
            paste_format(&pr->task.memory,
                         "this paste can be read only once: curl -X POST %.*s",
                         (int) url.len, url.data));
    }

    if (r->method == NGX_HTTP_HEAD
        || (r->headers_in.user_agent != NULL
            && paste_visitor_device(r->headers_in.user_agent->value)
                   == PASTE_DEVICE_BOT))
    {
        return ngx_paste_refuse(pr, NGX_HTTP_CONFLICT, NULL,
                                "this link opens only so many times, and not "
                                "for previews");
    }

    return NGX_OK;
}


static ngx_int_t
check_password(ngx_paste_request_t *pr)
{
    ngx_int_t rc;
    ngx_str_t password = paste_arg_str(pr->args, "password");
    bool     *matches;

    if (password.len == 0) {
        password = ngx_paste_header(pr->r, paste_str("x-password"));
    }

    if (password.len == 0) {
        return ngx_paste_refuse(pr, NGX_HTTP_UNAUTHORIZED, "password",
                                "is needed: send it as the header X-Password");
    }

    rc = ngx_paste_charge_guess(pr, pr->lookup.item.key);
    if (rc != NGX_OK) {
        return rc;
    }

    matches = ngx_pcalloc(pr->r->pool, sizeof(bool));
    if (matches == NULL) {
        return NGX_ERROR;
    }

    ngx_paste_then(&pr->task, password_checked, matches);

    return ngx_paste_password_verify(&pr->task, password,
                                     pr->lookup.item.password, matches);
}


static ngx_int_t
password_checked(ngx_paste_task_t *task, void *matches)
{
    if (!*(bool *) matches) {
        return ngx_paste_fail(task, NGX_HTTP_FORBIDDEN, "password", "is wrong");
    }

    /* The check may have taken long enough for the item to expire. */

    return paste_item_is_expired(&ngx_paste_request(task)->lookup.item,
                                 ngx_paste_now())
               ? NGX_HTTP_NOT_FOUND
               : NGX_OK;
}


static ngx_int_t
check_uses(ngx_paste_request_t *pr)
{
    const paste_item_t *item = &pr->lookup.item;

    if (guard(pr, PASTE_GUARD_USE) == PASTE_GUARD_NONE) {
        return NGX_OK;
    }

    ngx_paste_next(pr, take_use);

    /* A paste is not burnt while its body is out of reach. */

    return item->body.len
               ? ngx_paste_body_read(&pr->task, pr->store, item->body, 0, 1)
               : NGX_OK;
}


static ngx_int_t
take_use(ngx_paste_request_t *pr)
{
    return ngx_paste_items_use(&pr->task, pr->store, &pr->lookup.item);
}
