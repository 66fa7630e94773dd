/*
 * The one cookie, which holds a session or an anonymous identity, and the check
 * that keeps other sites' pages from using it.
 */

#include "http/response.h"
#include "http/who.h"
#include "store/db.h"


#define NAME "paste_session="

/* The longest that browsers allow.  A session ends sooner, in the database. */
#define LIFETIME (400 * 86400)

#define SECRET_LEN (sizeof(PASTE_KEY_PREFIX) - 1 + PASTE_TOKEN_LEN)


/* nginx's own parser has changed its meaning between releases. */
ngx_str_t
ngx_paste_get_cookie(ngx_paste_request_t *pr)
{
    ngx_str_t        rest, pair;
    ngx_list_part_t *part;
    ngx_table_elt_t *h, *end;

    for (part = &pr->r->headers_in.headers.part; part; part = part->next) {
        end = (ngx_table_elt_t *) part->elts + part->nelts;

        for (h = part->elts; h < end; h++) {
            if (!paste_str_is(h->key, "cookie")) {
                continue;
            }

            for (rest = h->value; rest.len;) {
                pair = paste_str_trim(paste_str_split(&rest, ';'));

                if (pair.len == sizeof(NAME) - 1 + SECRET_LEN
                    && paste_str_starts(pair, paste_str(NAME)))
                {
                    return paste_bytes(pair.data + sizeof(NAME) - 1,
                                       SECRET_LEN);
                }
            }
        }
    }

    return paste_str("");
}


ngx_int_t
ngx_paste_set_cookie(ngx_paste_request_t *pr, ngx_str_t secret)
{
    u_char    *value, *p;
    ngx_str_t *mount;

    mount = &pr->conf->mount;

    value = ngx_pnalloc(pr->r->pool,
                        sizeof(NAME "; Path=; Max-Age=; HttpOnly; SameSite=Lax"
                                    "; Secure")
                            + secret.len + 3 * mount->len + NGX_INT32_LEN);
    if (value == NULL) {
        return NGX_ERROR;
    }

    p = ngx_sprintf(value, NAME "%V; Path=", &secret);
    p = (u_char *) ngx_escape_uri(p, mount->data, mount->len, NGX_ESCAPE_URI);
    p = ngx_sprintf(p, "; Max-Age=%d; HttpOnly; SameSite=Lax",
                    secret.len ? LIFETIME : 0);

    if (paste_str_starts(ngx_paste_base_url(pr), paste_str("https:"))) {
        p = ngx_sprintf(p, "; Secure");
    }

    return ngx_paste_add_header(pr, paste_str("Set-Cookie"),
                                paste_bytes(value, p - value));
}


ngx_str_t
ngx_paste_new_secret(ngx_paste_request_t *pr)
{
    u_char *secret;

    secret = ngx_pnalloc(pr->r->pool, SECRET_LEN);

    if (secret == NULL
        || !paste_token_create(ngx_sprintf(secret, PASTE_KEY_PREFIX)))
    {
        return paste_bytes(NULL, 0);
    }

    return paste_bytes(secret, SECRET_LEN);
}


static ngx_int_t
become_anonymous(ngx_paste_task_t *task, void *secret)
{
    ngx_paste_request_t *pr = ngx_paste_request(task);

    pr->viewer.account = ngx_paste_db_number(task->result, 0, 0);
    pr->viewer.anonymous = true;
    pr->viewer.cookie = true;

    return ngx_paste_set_cookie(pr, paste_bytes(secret, SECRET_LEN));
}


ngx_int_t
ngx_paste_ensure_identity(ngx_paste_request_t *pr)
{
    u_char    hash[PASTE_HASH_LEN];
    ngx_int_t rc;
    ngx_str_t secret, param;

    if (pr->viewer.anonymous) {
        /* An identity that is in use should not run out. */
        return ngx_paste_set_cookie(pr, ngx_paste_get_cookie(pr));
    }

    if (pr->viewer.account) {
        return NGX_OK;
    }

    /* Another site's form comes without the cookie, and would replace it. */
    rc = ngx_paste_same_origin(pr);
    if (rc != NGX_OK) {
        return rc;
    }

    secret = ngx_paste_new_secret(pr);
    if (secret.data == NULL) {
        return NGX_ERROR;
    }

    paste_token_hash(secret, hash);
    param = paste_bytes(hash, PASTE_HASH_LEN);

    ngx_paste_then(&pr->task, become_anonymous, secret.data);

    return ngx_paste_db_query(&pr->task, pr->store, NGX_PASTE_LANE_QUERY,
                              "SELECT paste.create_identity($1::bytea)", 1,
                              &param);
}


/* The host and port of "scheme://host:port/...". */
static ngx_str_t
authority_of(ngx_str_t url)
{
    paste_str_split(&url, '/');
    paste_str_split(&url, '/');

    return paste_str_split(&url, '/');
}


static bool
is_same_host(ngx_str_t a, ngx_str_t b)
{
    return a.len != 0 && a.len == b.len
           && ngx_strncasecmp(a.data, b.data, a.len) == 0;
}


/*
 * Browsers send Sec-Fetch-Site only over TLS or to localhost, but Origin with
 * every write.  Its scheme is not compared: a proxy in front may have ended
 * TLS.
 */
static bool
is_same_origin(ngx_paste_request_t *pr)
{
    ngx_str_t site, origin;

    site = ngx_paste_header(pr->r, paste_str("sec-fetch-site"));

    if (site.data) {
        return paste_str_is(site, "same-origin") || paste_str_is(site, "none");
    }

    origin = ngx_paste_header(pr->r, paste_str("origin"));

    if (origin.data == NULL) {
        return true;
    }

    origin = authority_of(origin);

    return is_same_host(origin, authority_of(ngx_paste_base_url(pr)))
           || is_same_host(origin, ngx_paste_header(pr->r, paste_str("host")));
}


ngx_int_t
ngx_paste_same_origin(ngx_paste_request_t *pr)
{
    if (is_same_origin(pr)) {
        return NGX_OK;
    }

    return ngx_paste_refuse(pr, NGX_HTTP_FORBIDDEN, NULL,
                            "a page on another site may not do this");
}
